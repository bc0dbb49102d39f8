#include "muntin/window.hpp"

#include <algorithm>
#include <span>

#include "core/error.hpp"

namespace muntin {
namespace {

void check_axis(int axis) {
  require(axis >= 0 && axis < max_rank, "a window's axes are 0 to {}, not {}", max_rank - 1, axis);
}

bool lies_on_steps(const Window::Dimension& part, const Window::Dimension& whole) {
  if (part.step != whole.step || part.start < whole.start || part.end > whole.end) return false;
  const auto on_step = [&](Index position) {
    return whole.step == 1 || position == whole.end || (position - whole.start) % whole.step == 0;
  };
  return on_step(part.start) && on_step(part.end);
}

}  // namespace

Window::Window(const Shape& shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) set(axis, {.end = shape[-1 - axis]});
}

Window& Window::set(int axis, const Dimension& dimension) & {
  check_axis(axis);
  require(dimension.start <= dimension.end && dimension.step > 0,
          "a window cannot go from {} to {} in steps of {}", dimension.start, dimension.end,
          dimension.step);
  dimensions_[axis] = dimension;
  return *this;
}

Index Window::iterations() const {
  Index count = 1;
  for (const Dimension& dimension : dimensions_) count *= dimension.iterations();
  return count;
}

bool Window::contains(const Window& part) const {
  return std::ranges::equal(part.dimensions_, dimensions_, lies_on_steps);
}

Window Window::split(int axis, Index part, Index parts) const {
  check_axis(axis);
  require(part >= 0 && part < parts, "there is no part {} among {} parts", part, parts);
  const Dimension& whole = dimensions_[axis];
  const Index share = whole.iterations() / parts;
  const Index longer_parts = whole.iterations() % parts;
  const auto start_of = [&](Index index) {
    const Index steps = (index * share) + std::min(index, longer_parts);
    return std::min(whole.start + (steps * whole.step), whole.end);
  };
  return Window(*this).set(axis, {start_of(part), start_of(part + 1), whole.step});
}

Window Window::collapse(const Window& whole, int first) const {
  check_axis(first);
  Window result = *this;
  Dimension& merged = result.dimensions_[first];
  Index length = whole[first].end;
  for (int axis = first + 1; axis < max_rank; ++axis) {
    const Dimension& next = dimensions_[axis];
    if (merged != Dimension{.end = length} || next.step != 1) break;
    merged = {.start = next.start * length, .end = next.end * length};
    length *= whole[axis].end;
    result.dimensions_[axis] = {};
  }
  return result;
}

Window::Slices Window::slices(int rank) const { return {*this, rank}; }

Window::Iterator Window::begin() const { return Iterator(*this); }

Window::Iterator::Iterator(const Window& window, int first_axis)
    : window_(&window), first_axis_(first_axis), done_(window.iterations() == 0) {
  for (int axis = 0; axis < max_rank; ++axis) at_[axis] = window[axis].start;
}

Window::Iterator& Window::Iterator::operator++() {
  for (int axis = first_axis_; axis < max_rank; ++axis) {
    const Dimension& dimension = (*window_)[axis];
    at_[axis] += dimension.step;
    if (at_[axis] < dimension.end) return *this;
    at_[axis] = dimension.start;
  }
  done_ = true;
  return *this;
}

Window::Slices::Slices(const Window& window, int rank) : window_(window), rank_(rank) {
  require(rank >= 0 && rank <= max_rank, "a slice has 0 to {} axes, not {}", max_rank, rank);
}

Window Window::Slices::slice_at(const Coordinates& corner) const {
  Window slice = window_;
  for (int axis = rank_; axis < max_rank; ++axis) {
    Dimension& dimension = slice.dimensions_[axis];
    dimension.start = corner[axis];
    dimension.end = std::min(dimension.end, corner[axis] + dimension.step);
  }
  return slice;
}

Index offset_of(const TensorInfo& info, const Coordinates& at) {
  Index offset = 0;
  for (int axis = 0; axis < info.rank(); ++axis) {
    if (info.shape()[-1 - axis] != 1) offset += at[axis] * info.strides()[-1 - axis];
  }
  return offset;
}

std::string to_string(const Window& window) {
  int rank = max_rank;
  while (rank > 1 && window[rank - 1] == Window::Dimension{}) --rank;
  const auto spell = [](const Window::Dimension& dimension) {
    const auto [start, end, step] = dimension;
    return step == 1 ? text("{}:{}", start, end) : text("{}:{}:{}", start, end, step);
  };
  return text("[{}]", join(std::span(&window[0], rank), ", ", spell));
}

}  // namespace muntin
