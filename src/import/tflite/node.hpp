#pragma once

#include <string_view>

#include "import/tflite/tensors.hpp"
#include "muntin/activation.hpp"
#include "ops/concat.hpp"
#include "ops/registry.hpp"

namespace muntin::tflite {

class Subgraph;

using ops::call;
using ops::joined;
using ops::Value;
using ops::ValueList;

/// What an operator makes of the scales of 8-bit tensors.
enum class Scaling {
  /// Each tensor has its own.
  Separate,
  /// LiteRT's kernel works on the stored values, as if the inputs had the result's scale.
  Shared,
};

/// One operator of the file. An importer that computes takes its inputs' real values and returns
/// floats, which are quantized for it. One that only moves elements takes and returns stored ones.
class Node {
 public:
  Node(Subgraph& subgraph, const file::Operator& op, Scaling scaling);

  Subgraph& subgraph() const { return subgraph_; }
  const file::Operator& entry() const { return op_; }
  /// From now on, this part of a complex input stands for it. Until then, one is refused.
  void take_part(Value Contents::* part) { part_ = part; }

  /// The real values of an input that must be there.
  Value operator[](int input) const;
  Value optional(int input) const { return has(input) ? (*this)[input] : Value(); }
  ValueList all() const;
  /// In integers, if it is quantized.
  Value stored(int input) const;
  std::optional<Scales> scales(int input) const { return tensors_.scales_of(index_of(input)); }
  const Contents& contents(int input) const { return tensors_.contents(index_of(input)); }
  /// A layer's weights, which in an old hybrid file are int8 although they say UINT8.
  Value real_weights(int input) const;
  /// An input of integers, as S64.
  Value wide(int input) const;
  /// The elements of an input that must be a short, constant list.
  Dims integers(int input) const;
  Index integer(int input) const;

  /// The size of an image's last axis, if that can be told. A convolution checks it once it runs.
  std::optional<Index> channels(int input) const { return tensors_.channels_of(index_of(input)); }
  DataType result_type(std::size_t output = 0) const {
    require(output < outputs_.size(), "output {} is missing", output);
    return tensors_.type(outputs_[output]);
  }
  /// Positions or sizes, in the type that options of this kind ask for.
  Value as_indices(Value numbers, file::Options kind) const;
  /// For complex outputs, the real parts come first and then the imaginary ones.
  void define_results(const ValueList& results) const;

  /// Its number among the tensors.
  int index_of(int input) const;
  bool has(int input) const { return input < std::ssize(inputs_) && inputs_[input] != -1; }
  const std::vector<int>& inputs() const { return inputs_; }
  const std::vector<int>& outputs() const { return outputs_; }

  /// Its options, which must be of this kind. Where a file has none, each has its default.
  template <class Options>
  const Options& options(file::Options kind) const {
    return *static_cast<const Options*>(options_of_kind(kind));
  }
  std::span<const std::uint8_t> custom_options() const;

 private:
  Value as_stored(int index, Value result) const;
  const void* options_of_kind(file::Options kind) const;

  Subgraph& subgraph_;
  Tensors& tensors_;
  const file::Operator& op_;
  Scaling scaling_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  Value Contents::* part_ = nullptr;
};

/// How one builtin operator is imported. One that returns nothing has defined its outputs itself.
struct Row {
  file::Builtin code;
  ValueList (*import)(const Node& node);
  Scaling scaling = Scaling::Separate;
};

/// One list per family.
std::span<const Row> control_flow_rows();
std::span<const Row> elementwise_rows();
std::span<const Row> gemm_rows();
std::span<const Row> indexing_rows();
std::span<const Row> layer_rows();
std::span<const Row> movement_rows();
std::span<const Row> recurrent_rows();
std::span<const Row> signal_rows();

ValueList import_strided_slice(const Node& node);

/// The custom operators: the end of an SSD, and MediaPipe's transposed convolution.
ValueList import_biased_transpose_conv(const Node& node);
ValueList import_detection(const Node& node);

Activation activation_of(file::Fused activation);
Value activate(Value x, file::Fused activation);
bool pads_to_same(file::Padding padding);
/// The attributes that place a convolution's or a pool's window.
template <class Options>
std::vector<Attribute> sliding(const Options& options) {
  return {{"strides", {options.stride_y(), options.stride_x()}},
          {"auto_pad", pads_to_same(options.padding()) ? "SAME_UPPER" : "VALID"},
          {"channels_last", true}};
}

/// Axes of x without repeats, which TFLite allows.
Dims distinct_axes(Value x, const Dims& axes);
/// The sizes of x along the axes from `first` up to `end`.
Value sizes(Value x, Index first, Index end = max_rank);
/// All outputs of an operator that has several.
ValueList call_many(std::string_view name, int outputs, const ValueList& inputs,
                    std::vector<Attribute> attributes = {});

}  // namespace muntin::tflite
