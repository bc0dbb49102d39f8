#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "muntin/export.hpp"

namespace muntin {

/// A size, a position or a stride. It is `std::int64_t`, but on Apple's systems, where that is
/// another type of the same size.
using Index = std::ptrdiff_t;

/// The most axes that a tensor can have.
inline constexpr int max_rank = 8;

/// One number per axis, outermost first as in NumPy and ONNX. Never allocates.
class MUNTIN_API Shape {
 public:
  /// In the shape that a model declares: a size that each run chooses.
  static constexpr Index dynamic = -1;

  /// The shape of a scalar.
  Shape() = default;
  /// Throws if there are more than `max_rank` sizes, as does `push_back`.
  explicit Shape(std::span<const Index> sizes);
  Shape(std::initializer_list<Index> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
  static Shape filled(int rank, Index size);

  int rank() const { return rank_; }
  /// The product of the sizes. Throws if one is negative or the product is beyond 2^56.
  Index elements() const;
  /// Whether no size is `dynamic`.
  bool is_static() const;

  /// A negative axis counts from the end: `shape[-1]` is the size along X.
  Index operator[](int axis) const { return sizes_[axis < 0 ? axis + rank_ : axis]; }
  Index& operator[](int axis) { return sizes_[axis < 0 ? axis + rank_ : axis]; }
  void push_back(Index size);

  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return sizes_.data() + rank_; }
  Index* begin() { return sizes_.data(); }
  Index* end() { return sizes_.data() + rank_; }

  bool operator==(const Shape& other) const {
    Index difference = rank_ ^ other.rank_;
    for (int axis = 0; axis < rank_; ++axis) difference |= sizes_[axis] ^ other.sizes_[axis];
    return difference == 0;
  }

 private:
  std::array<Index, max_rank> sizes_{};
  int rank_ = 0;
};

/// The distance, in elements, between neighbours along each axis, outermost first.
using Strides = Shape;

/// "1x3x224x224", with "?" for a dynamic size, or "scalar".
MUNTIN_API std::string to_string(const Shape& shape);

}  // namespace muntin
