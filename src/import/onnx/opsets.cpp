#include "import/onnx/opsets.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/tensor_views.hpp"
#include "import/onnx/tensor_reader.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::onnx {
namespace {

using ops::Value;
using ops::ValueList;

/// The graph's operators are those of the latest opset, so most nodes need no change.
ValueList as_is(Call& call) { return ops::define(call.type, call); }

template <class T>
Tensor tensor_of(const T& scalar) {
  return scalar_tensor(scalar);
}

template <class T>
Tensor tensor_of(const std::vector<T>& values) {
  return make_tensor<T>({std::ssize(values)}, values);
}

void set_input(Call& call, int input, Value value) {
  if (std::ssize(call.inputs) <= input) call.inputs.resize(input + 1);
  call.inputs[input] = value;
}

/// Many settings began as attributes, and became inputs in some opset.
void move_list_to_input(Call& call, std::string_view name, int input) {
  if (const auto values = call.attributes.take<std::vector<Index>>(name)) {
    set_input(call, input, call.builder.add_constant(tensor_of(*values)));
  }
}

void move_real_to_input(Call& call, std::string_view name, int input) {
  const std::optional<float> value = call.attributes.take<float>(name);
  if (value && call[0]) set_input(call, input, call[0].literal(*value));
}

/// A file gives a data type by its number, and 0 for none.
void resolve_type(Call& call, const std::string& name) {
  if (const Index number = call.attributes.integer(name, 0)) {
    call.attributes.set({name, data_type(number)});
  }
}

ValueList with_axes_input(Call& call) {
  move_list_to_input(call, "axes", 1);
  return as_is(call);
}

ValueList batch_normalization(Call& call) {
  if (call.opset < 9 && !call.attributes.flag("spatial", true)) {
    fail(ErrorCode::Unsupported, "spatial = 0 is not supported");
  }
  return as_is(call);
}

ValueList cast(Call& call) {
  resolve_type(call, "to");
  // These concern only 8-bit floats.
  call.attributes.ignore("saturate");
  call.attributes.ignore("round_mode");
  return as_is(call);
}

ValueList quantization(Call& call) {
  resolve_type(call, "output_dtype");
  resolve_type(call, "precision");
  call.attributes.ignore("saturate");  // It concerns only 8-bit floats.
  return as_is(call);
}

ValueList clip(Call& call) {
  move_real_to_input(call, "min", 1);
  move_real_to_input(call, "max", 2);
  return as_is(call);
}

ValueList constant(Call& call) {
  ops::Attributes& attributes = call.attributes;
  std::optional<Tensor> value = attributes.take<Tensor>("value");
  if (!value) value = attributes.take<Tensor>("sparse_value");
  const auto consider = [&](const auto& found) {
    if (found) value = tensor_of(*found);
  };
  consider(attributes.take<float>("value_float"));
  consider(attributes.take<std::vector<float>>("value_floats"));
  consider(attributes.take<Index>("value_int"));
  consider(attributes.take<std::vector<Index>>("value_ints"));
  attributes.require_all_taken();
  require(value.has_value(), "it has no value");
  return call.builder.add_constant(*value);
}

ValueList dropout(Call& call) {
  require(static_cast<bool>(call[0]), "input 0 is missing");
  call.attributes = {};  // They all concern training.
  if (call[2] && call[2].scalar() != 0) {
    fail(ErrorCode::Unsupported, "training mode is not supported; export the model for inference");
  }
  if (call.used_outputs < 2) return call[0];
  const Value kept =
      call.opset < 10 ? call[0].literal(1) : call.builder.add_constant(scalar_tensor(true));
  return {call[0], ops::expand(kept, ops::shape_of(call[0]))};
}

ValueList dft(Call& call) {
  if (call.opset < 20) {
    set_input(call, 2, call.builder.add_constant(tensor_of(call.attributes.integer("axis", 1))));
  }
  return as_is(call);
}

ValueList with_result_type(Call& call) {
  resolve_type(call, "dtype");
  resolve_type(call, "output_datatype");
  return as_is(call);
}

/// Before opset 20, the modes were "bilinear" and "bicubic".
ValueList grid_sample(Call& call) {
  if (const auto mode = call.attributes.take<std::string>("mode")) {
    const bool is_old = *mode == "bilinear" || *mode == "bicubic";
    call.attributes.set({"mode", mode->substr(is_old ? 2 : 0)});
  }
  return as_is(call);
}

ValueList max_pool(Call& call) {
  call.outputs = std::max(call.used_outputs, 1);
  return as_is(call);
}

ValueList pad(Call& call) {
  move_list_to_input(call, "pads", 1);
  move_real_to_input(call, "value", 2);
  return as_is(call);
}

ValueList upsample(Call& call) {
  Value scales = call[1];
  if (const auto values = call.attributes.take<std::vector<float>>("scales")) {
    scales = call.builder.add_constant(tensor_of(*values));
  }
  call.inputs = {call[0], Value(), scales};
  const std::string mode = call.attributes.take<std::string>("mode").value_or("nearest");
  call.attributes.set({"mode", mode == "bilinear" ? "linear" : mode});
  call.attributes.set({"coordinate_transformation_mode", "asymmetric"});
  call.attributes.set({"nearest_mode", "legacy"});
  return ops::define("Resize", call);
}

ValueList resize(Call& call) { return call.opset < 11 ? upsample(call) : as_is(call); }

ValueList roi_align(Call& call) {
  const std::string name = "coordinate_transformation_mode";
  const std::string usual = call.opset < 16 ? "output_half_pixel" : "half_pixel";
  call.attributes.set({name, call.attributes.take<std::string>(name).value_or(usual)});
  return as_is(call);
}

ValueList scatter(Call& call) { return ops::define("ScatterElements", call); }

ValueList slice(Call& call) {
  move_list_to_input(call, "starts", 1);
  move_list_to_input(call, "ends", 2);
  move_list_to_input(call, "axes", 3);
  return as_is(call);
}

/// Before opset 13, it ran over all axes from `axis` on, together.
ValueList softmax(Call& call) {
  const Value x = call[0];
  if (call.opset >= 13 || !x) return as_is(call);
  const Index axis = call.attributes.integer("axis", 1);
  const std::optional<int> rank = x.partial_info().rank();
  if (axis == -1 || (rank && resolve_axis(axis, *rank) == *rank - 1)) return as_is(call);
  // Flatten also takes the axis after the last. A slice of everything refuses that.
  const Value checked = rank ? x : ops::slice(x, axis, 0, std::numeric_limits<Index>::max());
  call.inputs[0] = ops::flatten(checked, axis);
  return ops::reshape(as_is(call)[0], ops::shape_of(x));
}

ValueList split(Call& call) {
  move_list_to_input(call, "split", 1);
  call.outputs = call.listed_outputs;  // A part without a name still takes its share.
  return as_is(call);
}

ValueList top_k(Call& call) {
  if (const auto k = call.attributes.take<Index>("k")) {
    set_input(call, 1, call.builder.add_constant(tensor_of(*k)));
  }
  return as_is(call);
}

// ONNX has retired the next four, and never had the fifth, but ONNX Runtime runs them.

ValueList affine(Call& call) {
  return call[0] * call.attributes.real("alpha", 1) + call.attributes.real("beta", 0);
}

ValueList crop(Call& call) {
  const auto border = call.attributes.required<Dims>("border");
  const std::optional<Dims> size = call.attributes.take<Dims>("scale");
  require(border.rank() == 4 && size.value_or(Dims{0, 0}).rank() == 2,
          "it takes a border of 4 numbers, and a scale of 2");
  const Value starts = call[0].literal(Dims{border[1], border[0]});
  const Value whole = ops::slice(ops::shape_of(call[0]), 0, 2, 4);
  const Value ends =
      size ? starts + starts.literal(*size) : whole - starts.literal(Dims{border[3], border[2]});
  return ops::slice(call[0], {2, 3}, starts, ends);
}

ValueList image_scaler(Call& call) {
  const Value bias =
      call.builder.add_constant(tensor_of(call.attributes.required<std::vector<float>>("bias")));
  return call[0] * call.attributes.real("scale", 1) +
         ops::unsqueeze(ops::cast(bias, call[0].type()), {1, 2});
}

ValueList scaled_function(Call& call) {
  const Value inner = call[0] * call.attributes.real("beta", 1);
  return ops::call(call.type == "ScaledTanh" ? "Tanh" : "Softplus", inner) *
         call.attributes.real("alpha", 1);
}

ValueList simplified_layer_normalization(Call& call) {
  call.outputs = std::max(call.used_outputs, 1);
  return ops::define("RMSNormalization", call);
}

struct Row {
  std::string_view type;
  ValueList (*import)(Call&);
};

/// The operators that had another form in some opset, or that only a file has.
constexpr auto operators = std::to_array<Row>({
    {"Affine", affine},
    {"BatchNormalization", batch_normalization},
    {"Bernoulli", with_result_type},
    {"BitCast", cast},
    {"BlackmanWindow", with_result_type},
    {"Cast", cast},
    {"CastLike", cast},
    {"Clip", clip},
    {"Constant", constant},
    {"Crop", crop},
    {"DFT", dft},
    {"DequantizeLinear", quantization},
    {"Dropout", dropout},
    {"EyeLike", with_result_type},
    {"GridSample", grid_sample},
    {"HammingWindow", with_result_type},
    {"HannWindow", with_result_type},
    {"Hardmax", softmax},
    {"ImageScaler", image_scaler},
    {"LogSoftmax", softmax},
    {"MaxPool", max_pool},
    {"MelWeightMatrix", with_result_type},
    {"Multinomial", with_result_type},
    {"Pad", pad},
    {"ParametricSoftplus", scaled_function},
    {"QuantizeLinear", quantization},
    {"RandomNormal", with_result_type},
    {"RandomNormalLike", with_result_type},
    {"RandomUniform", with_result_type},
    {"RandomUniformLike", with_result_type},
    {"ReduceL1", with_axes_input},
    {"ReduceL2", with_axes_input},
    {"ReduceLogSum", with_axes_input},
    {"ReduceLogSumExp", with_axes_input},
    {"ReduceMax", with_axes_input},
    {"ReduceMean", with_axes_input},
    {"ReduceMin", with_axes_input},
    {"ReduceProd", with_axes_input},
    {"ReduceSum", with_axes_input},
    {"ReduceSumSquare", with_axes_input},
    {"Resize", resize},
    {"RoiAlign", roi_align},
    {"ScaledTanh", scaled_function},
    {"Scatter", scatter},
    {"SimplifiedLayerNormalization", simplified_layer_normalization},
    {"Slice", slice},
    {"Softmax", softmax},
    {"Split", split},
    {"Squeeze", with_axes_input},
    {"TopK", top_k},
    {"Unsqueeze", with_axes_input},
    {"Upsample", upsample},
});
static_assert(std::ranges::is_sorted(operators, {}, &Row::type));

/// These had another meaning before opset 7. In any other, an older form has an attribute or an
/// input that is refused.
void refuse_oldest_forms(const Call& call) {
  constexpr auto redefined =
      std::to_array<std::string_view>({"Add",      "And",     "BatchNormalization",
                                       "Div",      "Dropout", "Equal",
                                       "GRU",      "Gemm",    "Greater",
                                       "LSTM",     "Less",    "Mul",
                                       "Or",       "PRelu",   "Pow",
                                       "RNN",      "Selu",    "Sub",
                                       "Upsample", "Xor"});
  if (call.opset >= 7 || std::ranges::count(redefined, call.type) == 0) return;
  fail(ErrorCode::Unsupported,
       "it is supported from opset 7 on, but the model uses opset {}; onnx.version_converter can "
       "upgrade it",
       call.opset);
}

const Row* find_row(std::string_view type) {
  const auto* row = std::ranges::lower_bound(operators, type, {}, &Row::type);
  return row != operators.end() && row->type == type ? row : nullptr;
}

}  // namespace

bool is_supported(std::string_view type) {
  return find_row(type) != nullptr || ops::find_definition(type) != nullptr;
}

ValueList import_node(Call& call) {
  refuse_oldest_forms(call);
  const Row* row = find_row(call.type);
  ValueList results = row != nullptr ? row->import(call) : as_is(call);
  call.attributes.require_all_taken();
  return results;
}

}  // namespace muntin::onnx
