#pragma once

#include <string_view>

#include "import/tflite/tensors.hpp"
#include "ops/registry.hpp"

namespace muntin::tflite {

using ops::call;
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
  Node(Tensors& tensors, const file::Operator& op, Scaling scaling)
      : tensors_(tensors),
        op_(op),
        scaling_(scaling),
        inputs_(list_of<int>(op.inputs())),
        outputs_(list_of<int>(op.outputs())) {}

  /// The real values of an input that must be there.
  Value operator[](int input) const;
  Value optional(int input) const { return has(input) ? (*this)[input] : Value(); }
  ValueList all() const;
  /// In integers, if it is quantized.
  Value stored(int input) const;
  std::optional<Scales> scales(int input) const { return tensors_.scales_of(index_of(input)); }
  /// An input of integers, as S64.
  Value wide(int input) const;
  /// The elements of an input that must be a short, constant list.
  Dims integers(int input) const;
  Index integer(int input) const;

  /// The size of an image's last axis, if that can be told. A convolution checks it once it runs.
  std::optional<Index> channels(int input) const { return tensors_.channels_of(index_of(input)); }
  DataType result_type() const { return tensors_.type(outputs_.at(0)); }
  /// Positions or sizes, in the type that options of this kind ask for.
  Value as_indices(Value numbers, file::Options kind) const;
  void define_results(const ValueList& results) const;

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
  int index_of(int input) const;
  Value as_stored(int index, Value result) const;
  const void* options_of_kind(file::Options kind) const;

  Tensors& tensors_;
  const file::Operator& op_;
  Scaling scaling_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

/// How one builtin operator is imported.
struct Row {
  file::Builtin code;
  ValueList (*import)(const Node& node);
  Scaling scaling = Scaling::Separate;
};

/// One list per family.
std::span<const Row> elementwise_rows();
std::span<const Row> gemm_rows();
std::span<const Row> layer_rows();
std::span<const Row> movement_rows();

ValueList import_strided_slice(const Node& node);

/// The custom operator that ends an SSD.
inline constexpr std::string_view detection_name = "TFLite_Detection_PostProcess";
ValueList import_detection(const Node& node);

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
inline Value joined(const ValueList& lists) { return call("Concat", lists, {{"axis", 0}}); }

}  // namespace muntin::tflite
