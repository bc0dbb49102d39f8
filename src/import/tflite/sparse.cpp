// A sparse tensor is a tree. Each level stands for an axis, or for an axis within a block, and has
// either all of its positions or, as in a CSR matrix, some that it lists.

#include "import/tflite/sparse.hpp"

#include <cstring>
#include <numeric>

#include "core/error.hpp"
#include "core/tensor_views.hpp"
#include "import/tflite/tensors.hpp"

namespace muntin::tflite {
namespace {

/// One number of a list whose type the file chooses.
Index entry_at(file::IndexList kind, const void* list, Index position) {
  const auto read = [&](const auto* table) -> Index {
    require(table != nullptr && table->values() != nullptr && position < table->values()->size(),
            "its list of indices or segments is too short");
    return table->values()->Get(position);
  };
  switch (kind) {
    case file::IndexList::Words: return read(static_cast<const file::Words*>(list));
    case file::IndexList::Shorts: return read(static_cast<const file::Shorts*>(list));
    case file::IndexList::Bytes: return read(static_cast<const file::Bytes*>(list));
    default: fail(ErrorCode::InvalidArgument, "it lacks a list of indices or segments");
  }
}

class Densifier {
 public:
  Densifier(const file::Sparsity& sparsity, std::span<const std::byte> values, const Tensor& dense)
      : values_(values), dense_(dense) {
    const int rank = dense.info().rank();
    const Dims block_axes(list_of<Index>(sparsity.block_axes()));
    const auto order = list_of<Index>(sparsity.order());
    const auto tables = list_of<const file::Level*>(sparsity.levels());
    std::vector<Index> all(rank + block_axes.rank());
    std::iota(all.begin(), all.end(), 0);
    require(std::ranges::is_permutation(order, all) && tables.size() == all.size(),
            "its levels do not suit its {} axes and {} in blocks", rank, block_axes.rank());
    levels_.resize(order.size());
    // A block's axis takes the place of the tensor's, which then counts whole blocks.
    Shape sizes = dense.shape();
    Strides strides = dense.info().strides();
    for (Index i = std::ssize(order) - 1; i >= 0; --i) {
      const bool is_in_block = order[i] >= rank;
      require(is_in_block == (i >= rank), "the axes of its blocks must come last");
      const int axis = resolve_axis(is_in_block ? block_axes[order[i] - rank] : order[i], rank);
      const Index size = is_in_block ? tables[i]->size() : sizes[axis];
      require(size > 0 && sizes[axis] % size == 0, "its blocks do not divide its shape");
      levels_[i] = {tables[i], size, strides[axis]};
      sizes[axis] /= size;
      strides[axis] *= size;
    }
  }

  /// Copies what lies below a node, which is number `node` of its level.
  void visit(std::size_t depth, Index node, Index offset) const {
    if (depth == levels_.size()) {
      const Index size = element_size(dense_.type());
      require((node + 1) * size <= std::ssize(values_), "it has fewer values than indices");
      std::memcpy(data_of<std::byte>(dense_) + (offset * size), &values_[node * size], size);
      return;
    }
    const auto& [table, size, stride] = levels_[depth];
    if (!table->is_sparse()) {
      for (Index i = 0; i < size; ++i) visit(depth + 1, (node * size) + i, offset + (i * stride));
      return;
    }
    const Index first = entry_at(table->segments_type(), table->segments(), node);
    const Index end = entry_at(table->segments_type(), table->segments(), node + 1);
    require(first >= 0 && end >= first && end - first <= size, "a segment cannot go from {} to {}",
            first, end);
    for (Index child = first; child < end; ++child) {
      const Index i = entry_at(table->indices_type(), table->indices(), child);
      require(i >= 0 && i < size, "the index {} is outside an axis of {}", i, size);
      visit(depth + 1, child, offset + (i * stride));
    }
  }

 private:
  struct Level {
    const file::Level* table;
    Index size;
    Index stride;
  };

  std::span<const std::byte> values_;
  const Tensor& dense_;
  std::vector<Level> levels_;
};

}  // namespace

Tensor densified_tensor(const file::Sparsity& sparsity, std::span<const std::byte> values,
                        const TensorInfo& info) {
  Tensor dense = zeros(info);
  if (info.elements() > 0) Densifier(sparsity, values, dense).visit(0, 0, 0);
  return dense;
}

}  // namespace muntin::tflite
