#include "import/tflite/node.hpp"

#include "import/tflite/subgraph.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/quantization.hpp"
#include "ops/rearrangement.hpp"
#include "ops/unary.hpp"

namespace muntin::tflite {

Node::Node(Subgraph& subgraph, const file::Operator& op, Scaling scaling)
    : subgraph_(subgraph),
      tensors_(subgraph.tensors()),
      op_(op),
      scaling_(scaling),
      inputs_(list_of<int>(op.inputs())),
      outputs_(list_of<int>(op.outputs())) {}

int Node::index_of(int input) const {
  require(has(input), "input {} is missing", input);
  return inputs_[input];
}

Value Node::stored(int input) const {
  const bool takes_part = part_ != nullptr && contents(input).imaginary;
  return takes_part ? contents(input).*part_ : tensors_.stored(index_of(input));
}

Value Node::real_weights(int input) const {
  const std::optional<Scales> own = scales(input);
  if (!own) return stored(input);
  const bool is_old = stored(input).type() == DataType::U8;
  const Value weights =
      is_old ? call("BitCast", {stored(input)}, {{"to", DataType::S8}}) : stored(input);
  return ops::dequantize(weights, own->scales, {}, own->axis);
}

Value Node::wide(int input) const { return ops::cast(stored(input), DataType::S64); }

Value Node::operator[](int input) const {
  const Value value = stored(input);
  const bool shares = scaling_ == Scaling::Shared && value.type() == result_type();
  const std::optional<Scales> own =
      shares ? tensors_.lossless_scales_of(outputs_[0]) : scales(input);
  return own ? own->real(value) : value;
}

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

Value Node::as_indices(Value numbers, file::Options kind) const {
  switch (options<file::Indices>(kind).type()) {
    case file::Type::INT32: return ops::cast(numbers, DataType::S32);
    case file::Type::INT64: return ops::cast(numbers, DataType::S64);
    default: return ops::cast(numbers, result_type());
  }
}

Value Node::as_stored(int index, Value result) const {
  const DataType type = tensors_.type(index);
  if (is_float(result.type()) && is_float(type)) return ops::cast(result, type);
  const std::optional<Scales> scales =
      scaling_ == Scaling::Shared ? tensors_.lossless_scales_of(index) : tensors_.scales_of(index);
  if (!is_float(result.type())) {
    // Most of LiteRT's kernels set their result's type, whatever the file declares.
    require(!scales || result.type() == type, "its result is {}, but the tensor \"{}\" is {}",
            result.type(), tensors_.name(index), type);
    return result;
  }
  require(scales.has_value(), "its result is real, but the tensor \"{}\" is {} and has no scale",
          tensors_.name(index), type);
  return ops::quantize(result, scales->scales, scales->zero_points, scales->axis);
}

void Node::define_results(const ValueList& results) const {
  const std::size_t count = outputs_.size();
  const bool is_complex = count > 0 && tensors_.is_complex(outputs_[0]);
  if (is_complex && results.size() == count) fail(ErrorCode::Unsupported, "its result is complex");
  require(results.size() == (is_complex ? 2 : 1) * count, "it has {} outputs, but gives {}", count,
          results.size());
  for (std::size_t i = 0; i < count; ++i) {
    tensors_.define(outputs_[i], {as_stored(outputs_[i], results[i]),
                                  is_complex ? results[count + i] : Value()});
  }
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

Activation activation_of(file::Fused activation) {
  switch (activation) {
    case file::Fused::NONE: return {};
    case file::Fused::RELU: return Activation::relu();
    case file::Fused::RELU_N1_TO_1: return Activation::clamp(-1, 1);
    case file::Fused::RELU6: return Activation::clamp(0, 6);
    case file::Fused::TANH: return {Activation::Function::Tanh};
    default:
      fail(ErrorCode::Unsupported, "the fused activation {} (number {}) is not supported",
           file::EnumNameFused(activation), static_cast<int>(activation));
  }
}

Value activate(Value x, file::Fused activation) {
  // LiteRT applies it in recurrent layers, and ignores it in most others.
  if (activation == file::Fused::TANH) {
    fail(ErrorCode::Unsupported, "the fused activation TANH is not supported");
  }
  const Activation bounds = activation_of(activation);
  if (bounds.is_identity()) return x;
  return activation == file::Fused::RELU
             ? call("Relu", {x})
             : call("Clip", {x, x.literal(bounds.alpha), x.literal(bounds.beta)});
}

ValueList call_many(std::string_view name, int outputs, const ValueList& inputs,
                    std::vector<Attribute> attributes) {
  ops::Call request{inputs[0].builder(), inputs, ops::Attributes(std::move(attributes)), outputs};
  return ops::define(name, request);
}

bool pads_to_same(file::Padding padding) {
  require(padding == file::Padding::SAME || padding == file::Padding::VALID,
          "there is no padding number {}", static_cast<int>(padding));
  return padding == file::Padding::SAME;
}

Dims distinct_axes(Value x, const Dims& axes) {
  const std::optional<int> rank = x.partial_info().rank();
  Dims distinct;
  for (const Index axis : axes) {
    const Index resolved = rank ? resolve_axis(axis, *rank) : axis;
    if (std::ranges::count(distinct, resolved) == 0) distinct.push_back(resolved);
  }
  return distinct;
}

Value sizes(Value x, Index first, Index end) { return ops::slice(ops::shape_of(x), 0, first, end); }

}  // namespace muntin::tflite
