#include "runtime/arguments.hpp"

#include <algorithm>
#include <cstdint>

#include "core/overlap.hpp"
#include "core/shape_math.hpp"
#include "core/tensor_views.hpp"
#include "gles/storage.hpp"

namespace muntin::runtime {
namespace {

template <class Output, class Input>
void check_each_apart(Specs output_specs, std::span<const Output> outputs,
                      std::span<const Input> inputs) {
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const auto overlaps = [&](const Input& other) { return overlap(outputs[index], other); };
    require(std::ranges::none_of(inputs, overlaps) &&
                std::ranges::none_of(outputs.first(index), overlaps),
            "the output \"{}\" shares memory with an input or another output",
            output_specs[index].name);
  }
}

}  // namespace

std::size_t find_spec(std::string_view role, Specs specs, std::string_view name) {
  if (name.empty() && specs.size() == 1) return 0;
  const auto found = std::ranges::find(specs, name, &TensorSpec::name);
  if (found == specs.end()) {
    const auto quoted = [](const TensorSpec& spec) { return text("\"{}\"", spec.name); };
    fail(ErrorCode::InvalidArgument, "the model has no {} \"{}\"; its {}s are: {}", role, name,
         role, specs.empty() ? "none" : join(specs, ", ", quoted));
  }
  return found - specs.begin();
}

void check_input(const TensorSpec& spec, const TensorInfo& given) {
  require(storage_type(given.type()) == storage_type(spec.type),
          "the input \"{}\" must be {}, not {}", spec.name, spec.type, given.type());
  if (!spec.shape) return;
  const auto fits = [](Index declared, Index size) {
    return declared == Shape::dynamic || declared == size;
  };
  require(std::ranges::equal(*spec.shape, given.shape(), fits),
          "the input \"{}\" must have the shape {}, not {}", spec.name, *spec.shape, given.shape());
}

void check_memory(std::string_view role, const TensorSpec& spec, const ConstTensorView& given) {
  if (given.info().elements() == 0) return;
  require(given.data() != nullptr, "the {} \"{}\" has no memory", role, spec.name);
  require(is_aligned(given), "the address of the {} \"{}\" is not a multiple of {}", role,
          spec.name, element_size(given.type()));
}

void check_memory(std::string_view role, const TensorSpec& spec, const gles::Tensor& given,
                  const gles::Context& context) {
  in_context([&] { return text("the {} \"{}\"", role, spec.name); },
             [&] {
               require(given.info().is_dense(), "a GPU tensor must be dense, not {}", given.info());
               const Index start = gles::usable_range(given, context).start;
               require(start % 16 == 0,
                       "it starts at byte {} of its buffer, which is not a multiple of 16", start);
             });
}

void check_apart(Specs output_specs, std::span<const TensorView> outputs,
                 std::span<const ConstTensorView> inputs) {
  check_each_apart(output_specs, outputs, inputs);
}

void check_apart(Specs output_specs, std::span<const gles::Tensor> outputs,
                 std::span<const gles::Tensor> inputs) {
  check_each_apart(output_specs, outputs, inputs);
}

}  // namespace muntin::runtime
