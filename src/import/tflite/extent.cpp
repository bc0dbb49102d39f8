#include "import/tflite/extent.hpp"

#include "core/limits.hpp"
#include "import/bounds.hpp"

namespace muntin::tflite {
namespace {

/// Of a list or a string that the file may leave out.
template <class Item>
flatbuffers::uoffset_t length_of(const flatbuffers::Vector<Item>* list) {
  return list == nullptr ? 0 : list->size();
}

/// Skips a number that stands for nothing. The importer refuses it, and can say where.
class Extent {
 public:
  Extent(const file::Model& model, const file::Graph& graph, Expansion& expansion)
      : codes_(model.codes()), graph_(graph), expansion_(expansion) {}

  void check() && {
    check_limit(length_of(graph_.operators()), max_nodes, "nodes");
    check_limit(length_of(graph_.tensors()), max_tensors, "tensors");
    expansion_.add(0);
    for (unsigned index = 0; index < length_of(graph_.tensors()); ++index) add_tensor(index);
    add_operands(graph_.inputs(), "inputs");
    add_operands(graph_.outputs(), "outputs");
    for (unsigned index = 0; index < length_of(graph_.operators()); ++index) {
      const file::Operator& op = *graph_.operators()->Get(index);
      add_code(op.code());
      add_operands(op.inputs(), "inputs in a node");
      add_operands(op.outputs(), "outputs in a node");
      expansion_.add(length_of(op.custom_options()));
    }
  }

 private:
  void add_code(unsigned code) {
    if (code < length_of(codes_)) expansion_.add(length_of(codes_->Get(code)->custom()));
  }

  /// A shape need not count, since a long one is refused when it is first read.
  void add_tensor(unsigned index) {
    if (index >= length_of(graph_.tensors())) return expansion_.add(0);
    const file::Tensor& tensor = *graph_.tensors()->Get(index);
    std::size_t bytes = length_of(tensor.name());
    if (const file::Quantization* quantization = tensor.quantization()) {
      bytes += length_of(quantization->scales()) * sizeof(float);
      bytes += length_of(quantization->zero_points()) * sizeof(Index);
    }
    expansion_.add(bytes);
  }

  void add_operands(const flatbuffers::Vector<std::int32_t>* indices, std::string_view what) {
    check_limit(length_of(indices), max_operands, what);
    for (unsigned i = 0; i < length_of(indices); ++i) add_tensor(indices->Get(i));
  }

  const flatbuffers::Vector<flatbuffers::Offset<file::Code>>* codes_;
  const file::Graph& graph_;
  Expansion& expansion_;
};

}  // namespace

void check_extent(const file::Model& model, const file::Graph& graph, Expansion& expansion) {
  Extent(model, graph, expansion).check();
}

}  // namespace muntin::tflite
