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

/// A graph's tensors: what the file says of each, and its value once that is defined.
class Tensors {
 public:
  Tensors(const FileBytes& file, const file::Model& model, graph::Builder& builder);

  /// The file's name for it, with its index added if that is empty or another tensor's.
  const std::string& name(int index) const;
  const std::unordered_map<std::string, int>& indices() const { return indices_; }
  /// With `Shape::dynamic` where its signature leaves a size open.
  TensorSpec spec(int index) const;
  bool is_constant(int index) const { return !bytes_of(entry(index)).empty(); }
  Index weight_bytes() const { return weight_bytes_; }

  /// As it is stored, so in integers if it is quantized. A default value for the index -1.
  ops::Value stored(int index);
  /// The numbers that a value in the form of this tensor stands for. If it is quantized along an
  /// axis, that has become `axis` of the value.
  ops::Value real(int index, ops::Value value, std::optional<int> axis = {});

  void define_stored(int index, ops::Value value);
  /// Converts it to the tensor's type; if it `is_real` and that is quantized, by quantizing it.
  void define_result(int index, ops::Value value, bool is_real);

 private:
  struct Scales {
    ops::Value scales;
    ops::Value zero_points;
    int axis = 0;
  };

  void give_name(int index);
  const file::Tensor& entry(int index) const;
  std::span<const std::byte> bytes_of(const file::Tensor& tensor) const;
  std::optional<Scales> scales_of(int index);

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
