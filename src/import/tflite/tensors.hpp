#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/builder.hpp"
#include "import/tflite/schema.hpp"
#include "platform/file_bytes.hpp"

namespace muntin::tflite {

/// A list that the file may leave out.
template <class T, class Item>
std::vector<T> list_of(const flatbuffers::Vector<Item>* items) {
  return items == nullptr ? std::vector<T>() : std::vector<T>(items->begin(), items->end());
}

/// What a tensor's quantized values stand for: one scale for all, or one for each index along an
/// axis.
struct Scales {
  ops::Value real(ops::Value quantized) const;

  ops::Value scales;
  /// Left out if they are all 0.
  ops::Value zero_points;
  int axis = 0;
};

/// What a tensor of the file stands for, once it is defined.
struct Contents {
  /// The same from other values, such as those that a loop's body sees.
  Contents mapped(const std::function<ops::Value(ops::Value)>& change) const {
    return {value ? change(value) : value, imaginary ? change(imaginary) : imaginary, variable};
  }

  /// As it is stored, so in integers if it is quantized. Of a complex tensor, the real part.
  ops::Value value{};
  ops::Value imaginary{};
  /// In place of those, for a resource: the name of its variable.
  std::string variable{};
};

/// A subgraph's tensors: what the file says of each, and its value once that is defined.
class Tensors {
 public:
  Tensors(const FileBytes& file, const file::Model& model, const file::Graph& graph,
          graph::Builder& builder);

  /// The file's name for it, with its index added if that is empty or another tensor's.
  const std::string& name(int index) const;
  const std::unordered_map<std::string, int>& indices() const { return indices_; }
  /// As the file declares it, with `Shape::dynamic` where its signature leaves a size open. LiteRT
  /// works out the shape of a result, so there the file's may be missing or out of date.
  TensorSpec spec(int index) const;
  /// That of a complex tensor's parts.
  DataType type(int index) const;
  bool is_complex(int index) const { return entry(index).type() == file::Type::COMPLEX64; }
  /// Whether a layer keeps its state in it.
  bool is_variable(int index) const { return entry(index).is_variable(); }
  Shape declared_shape(int index) const { return Shape(list_of<Index>(entry(index).shape())); }
  bool is_constant(int index) const { return !bytes_of(entry(index)).empty(); }
  Index weight_bytes() const { return weight_bytes_; }

  const Contents& contents(int index);
  /// Its value. Throws if it is complex or a resource.
  ops::Value stored(int index);
  /// Whatever its type.
  std::vector<float> declared_scales(int index) const;
  /// Unset unless it is quantized.
  std::optional<Scales> scales_of(int index);
  /// Scales for a quantized tensor that lose nothing on the way to floats and back: its own if they
  /// will do, and else a scale of 1.
  std::optional<Scales> lossless_scales_of(int index);
  /// The size of an image's last axis, if the graph or the file tells it.
  std::optional<Index> channels_of(int index);

  void define(int index, const Contents& contents);

 private:
  void give_name(int index);
  Tensor read(int index) const;
  const file::Tensor& entry(int index) const;
  std::span<const std::byte> bytes_of(const file::Tensor& tensor) const;

  const FileBytes& file_;
  graph::Builder& builder_;
  std::vector<const file::Tensor*> entries_;
  const flatbuffers::Vector<flatbuffers::Offset<file::Buffer>>* buffers_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> indices_;
  std::vector<std::optional<Contents>> contents_;
  Index weight_bytes_ = 0;
};

}  // namespace muntin::tflite
