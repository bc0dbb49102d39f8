#include "muntin/shape.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/math.hpp"

namespace muntin {
namespace {

void check_rank(Index rank) {
  if (rank < 0 || rank > max_rank) {
    fail(ErrorCode::Unsupported, "a tensor can have up to {} axes, not {}", max_rank, rank);
  }
}

}  // namespace

Shape::Shape(std::span<const Index> sizes) : rank_(static_cast<int>(sizes.size())) {
  check_rank(std::ssize(sizes));
  std::ranges::copy(sizes, sizes_.begin());
}

Shape Shape::filled(int rank, Index size) {
  check_rank(rank);
  Shape shape;
  shape.rank_ = rank;
  std::ranges::fill(shape, size);
  return shape;
}

Index Shape::elements() const {
  // Zeros are set aside, so that no product of some of the sizes overflows either.
  Index product = 1;
  bool has_zero = false;
  for (const Index size : *this) {
    require(size >= 0, "the shape {} has a negative or unknown size", *this);
    has_zero = has_zero || size == 0;
    const bool overflows = __builtin_mul_overflow(product, std::max<Index>(size, 1), &product);
    require(!overflows && product <= max_elements, "the shape {} is too large", *this);
  }
  return has_zero ? 0 : product;
}

bool Shape::is_static() const { return std::ranges::find(*this, dynamic) == end(); }

void Shape::push_back(Index size) {
  check_rank(rank_ + 1);
  sizes_[rank_++] = size;
}

std::string to_string(const Shape& shape) {
  if (shape.rank() == 0) return "scalar";
  return join(shape, "x",
              [](Index size) { return size == Shape::dynamic ? "?" : std::to_string(size); });
}

}  // namespace muntin
