#include "gles/gpu.hpp"

#include <algorithm>
#include <cstdlib>

#include "gles/storage.hpp"

namespace muntin::test {
namespace {

gles::Tensor buffer_of(const gles::Tensor& tensor) {
  const Index count = gles::Storage::of(tensor)->whole.bytes / element_size(tensor.type());
  return tensor.view(-tensor.offset(), with_shape(tensor.info(), {count}));
}

Tensor poison(const TensorInfo& info) {
  const Tensor tensor(info);
  std::fill_n(data_of<std::uint8_t>(tensor), info.bytes(), 0xff);
  return tensor;
}

}  // namespace

gles::ContextOptions usual_options() {
  const char* adapter = std::getenv("MUNTIN_GLES_ADAPTER");
  return {.adapter = adapter == nullptr ? 0 : std::atoi(adapter),
          .target = gpu().adapter().target,
          .limits = gpu().adapter().limits};
}

gles::Context::State::Counters cost_of(const gles::Context& context,
                                       const std::function<void()>& action) {
  const auto before = state_of(context).counters;
  action();
  const auto after = state_of(context).counters;
  return {after.waits - before.waits, after.uploaded_bytes - before.uploaded_bytes,
          after.compilations - before.compilations, after.tunings - before.tunings};
}

gles::Tensor poisoned(const TensorInfo& info, Index offset, const gles::Context& context) {
  constexpr Index margin = 64;
  const gles::Tensor buffer(context, with_shape(info, {offset + reach_of(info).high + margin}));
  poison_buffer(buffer);
  return buffer.view(offset, info);
}

gles::Tensor uploaded(const ConstTensorView& source, Index offset, const gles::Context& context) {
  const gles::Tensor tensor = poisoned(source.info(), offset, context);
  tensor.write(source);
  return tensor;
}

gles::Tensor ones(const TensorInfo& info, Index offset) {
  return uploaded(tensor_of(info, std::vector<double>(info.elements(), 1)), offset);
}

void poison_buffer(const gles::Tensor& tensor) {
  const gles::Tensor buffer = buffer_of(tensor);
  buffer.write(poison(buffer.info()));
}

testing::AssertionResult has_untouched_surroundings(const gles::Tensor& tensor) {
  const Tensor buffer = buffer_of(tensor).read();
  copy_elements(poison(tensor.info()), view_of(buffer, {tensor.offset(), tensor.info()}));
  return same_bits(buffer, poison(buffer.info()))
         << text(", around {} at {}", tensor.info(), tensor.offset());
}

Expected exactly(const ConstTensorView& tensor) {
  return {tensor.shape(), stored_values(tensor), std::vector<double>(tensor.info().elements())};
}

testing::AssertionResult matches(const ConstTensorView& actual, const Expected& expected) {
  if (actual.shape() != expected.shape) {
    return testing::AssertionFailure() << text("{} is not {}", actual.shape(), expected.shape);
  }
  const std::vector<double> values = stored_values(actual);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (auto verdict = is_within(expected.bounds[i], values[i], expected.values[i]); !verdict) {
      return verdict << text(", in element {} of {}", i, actual.info());
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace muntin::test
