#pragma once

#include <schema_generated.h>

#include <string>
#include <unordered_map>
#include <vector>

#include "graph/builder.hpp"
#include "platform/file_bytes.hpp"

namespace muntin::tflite {

/// A list that the file may leave out.
template <class T, class Item>
std::vector<T> list_of(const flatbuffers::Vector<Item>* items) {
  return items == nullptr ? std::vector<T>() : std::vector<T>(items->begin(), items->end());
}

/// What a tensor's 8-bit values stand for: one scale for all, or one for each index along an axis.
struct Scales {
  ops::Value real(ops::Value quantized) const;

  ops::Value scales;
  /// Left out if they are all 0.
  ops::Value zero_points;
  int axis = 0;
};

/// A graph's tensors: what the file says of each, and its value once that is defined.
class Tensors {
 public:
  Tensors(const FileBytes& file, const file::Model& model, graph::Builder& builder);

  /// The file's name for it, with its index added if that is empty or another tensor's.
  const std::string& name(int index) const;
  const std::unordered_map<std::string, int>& indices() const { return indices_; }
  /// As the file declares it, with `Shape::dynamic` where its signature leaves a size open. LiteRT
  /// works out the shape of a result, so there the file's may be missing or out of date.
  TensorSpec spec(int index) const;
  DataType type(int index) const;
  bool is_constant(int index) const { return !bytes_of(entry(index)).empty(); }
  Index weight_bytes() const { return weight_bytes_; }

  /// As it is stored, so in integers if it is quantized. A default value for the index -1.
  ops::Value stored(int index);
  /// Unset unless it is quantized.
  std::optional<Scales> scales_of(int index);
  /// Scales for an 8-bit tensor that lose nothing on the way to floats and back: its own if they
  /// will do, and else a scale of 1.
  std::optional<Scales> lossless_scales_of(int index);
  /// The size of an image's last axis, if the graph or the file tells it.
  std::optional<Index> channels_of(int index);

  void define(int index, ops::Value value);

 private:
  void give_name(int index);
  const file::Tensor& entry(int index) const;
  std::span<const std::byte> bytes_of(const file::Tensor& tensor) const;

  const FileBytes& file_;
  graph::Builder& builder_;
  std::vector<const file::Tensor*> entries_;
  std::vector<const file::Buffer*> buffers_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> indices_;
  std::vector<ops::Value> values_;
  Index weight_bytes_ = 0;
};

}  // namespace muntin::tflite
