#include "import/tflite/node.hpp"

#include "ops/elements.hpp"

namespace muntin::tflite {

int Node::index_of(int input) const {
  require(has(input), "input {} is missing", input);
  return inputs_[input];
}

Value Node::stored(int input) const { return tensors_.stored(index_of(input)); }

ValueList Node::all() const {
  ValueList values{(*this)[0]};
  for (int input = 1; input < std::ssize(inputs_); ++input) values.push_back((*this)[input]);
  return values;
}

Dims Node::integers(int input) const {
  const Value value = stored(input);
  if (!value.is_constant()) fail(ErrorCode::Unsupported, "input {} must be a constant", input);
  const Index count = *value.partial_info().elements();
  require(count <= max_rank, "input {} must be up to {} numbers, not {}", input, max_rank, count);
  const Tensor tensor = value.data();
  Dims numbers;
  for (Index i = 0; i < count; ++i) numbers.push_back(ops::integer_at(tensor, i));
  return numbers;
}

Index Node::integer(int input) const {
  const Dims numbers = integers(input);
  require(numbers.rank() == 1, "input {} must be one number, not {}", input, numbers.rank());
  return numbers[0];
}

const void* Node::options_of_kind(file::Options kind) const {
  if (op_.options() != nullptr && op_.options_type() != file::Options::NONE) {
    require(op_.options_type() == kind, "its options are of kind {}, not {}",
            static_cast<int>(op_.options_type()), static_cast<int>(kind));
    return op_.options();
  }
  static const flatbuffers::DetachedBuffer no_fields = [] {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(file::CreateUnread(builder));
    return builder.Release();
  }();
  return flatbuffers::GetRoot<file::Unread>(no_fields.data());
}

std::span<const std::uint8_t> Node::custom_options() const {
  const auto* bytes = op_.custom_options();
  return bytes == nullptr ? std::span<const std::uint8_t>()
                          : std::span(bytes->data(), bytes->size());
}

Value activate(Value x, file::Fused activation) {
  switch (activation) {
    case file::Fused::NONE: return x;
    case file::Fused::RELU: return call("Relu", {x});
    case file::Fused::RELU_N1_TO_1: return call("Clip", {x, x.literal(-1), x.literal(1)});
    case file::Fused::RELU6: return call("Clip", {x, x.literal(0), x.literal(6)});
    default:
      fail(ErrorCode::Unsupported, "the fused activation {} (number {}) is not supported",
           file::EnumNameFused(activation), static_cast<int>(activation));
  }
}

}  // namespace muntin::tflite
