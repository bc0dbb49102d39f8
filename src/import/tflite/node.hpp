#pragma once

#include <string_view>

#include "import/tflite/tensors.hpp"
#include "ops/registry.hpp"

namespace muntin::tflite {

using ops::call;
using ops::Value;
using ops::ValueList;

/// One operator of the file. An importer computes its results from the inputs' real values, and
/// leaves the quantization to `Tensors`.
class Node {
 public:
  Node(Tensors& tensors, const file::Operator& op)
      : tensors_(tensors),
        op_(op),
        inputs_(list_of<int>(op.inputs())),
        outputs_(list_of<int>(op.outputs())) {}

  /// An input that must be there.
  Value operator[](int input) const { return real(input, stored(input)); }
  Value optional(int input) const { return has(input) ? (*this)[input] : Value(); }
  ValueList all() const;
  /// The stored values, if it is quantized. `real` takes them, rearranged perhaps, to what they
  /// stand for.
  Value stored(int input) const;
  Value real(int input, Value quantized, std::optional<int> axis = {}) const {
    return tensors_.real(inputs_[input], quantized, axis);
  }
  /// The elements of an input that must be a short, constant list.
  Dims integers(int input) const;
  Index integer(int input) const;

  /// As the file declares them.
  Shape input_shape(int input) const { return *tensors_.spec(index_of(input)).shape; }
  Shape output_shape() const { return *tensors_.spec(outputs_.at(0)).shape; }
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
  const void* options_of_kind(file::Options kind) const;

  Tensors& tensors_;
  const file::Operator& op_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

/// How one builtin operator is imported.
struct Row {
  file::Builtin code;
  ValueList (*import)(const Node& node);
};

/// One list per family.
std::span<const Row> elementwise_rows();
std::span<const Row> layer_rows();
std::span<const Row> movement_rows();

/// The custom operator that ends an SSD.
inline constexpr std::string_view detection_name = "TFLite_Detection_PostProcess";
ValueList import_detection(const Node& node);

Value activate(Value x, file::Fused activation);

}  // namespace muntin::tflite
