#include "support/windows.hpp"

#include <algorithm>

namespace muntin::test {

std::vector<Window> random_partition(const Window& window, int cuts, Random& random) {
  const auto axis = static_cast<int>(random.between(Window::X, Window::Z + 1));
  const auto [start, end, step] = window[axis];
  if (cuts == 0) return {window};
  if (window[axis].iterations() < 2) return random_partition(window, cuts - 1, random);

  const Index cut = start + (step * random.between(1, window[axis].iterations() - 1));
  auto parts = random_partition(Window(window).set(axis, {start, cut, step}), cuts - 1, random);
  const auto rest = random_partition(Window(window).set(axis, {cut, end, step}), cuts - 1, random);
  parts.insert(parts.end(), rest.begin(), rest.end());
  std::ranges::shuffle(parts, random.engine());
  return parts;
}

TensorView share_of(TensorView dst, const Window& part, const Window& whole) {
  const int rank = dst.info().rank();
  for (int axis = whole[Window::X].end == 1 ? Window::Y : Window::X; axis < rank; ++axis) {
    const Index count = part[axis].end - part[axis].start;
    dst = view_of(dst, slab(dst.info(), rank - 1 - axis, part[axis].start, count));
  }
  return dst;
}

}  // namespace muntin::test
