#include "support/guarded.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <new>

#include "core/math.hpp"

namespace muntin::test {

std::shared_ptr<void> guarded_memory(std::size_t bytes) {
  const Index page = sysconf(_SC_PAGESIZE);
  const Index usable = round_up(static_cast<Index>(bytes), page);
  const Index whole = usable + (2 * page);
  void* mapping = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  std::byte* first = static_cast<std::byte*>(mapping) + page;
  mprotect(first, usable, PROT_READ | PROT_WRITE);
  std::memset(first, 0xff, usable);

  // A sequence with no period, so that no argument of a test always gets the same side.
  static unsigned calls = 0;
  const bool against_the_end = std::popcount(calls++) % 2 == 0;
  return {against_the_end ? first + usable - bytes : first,
          [mapping, whole](void* /*data*/) { munmap(mapping, whole); }};
}

Tensor guarded_tensor(const TensorInfo& info) {
  Index span = info.elements() > 0 ? 1 : 0;
  for (int axis = 0; axis < info.rank() && span > 0; ++axis) {
    span += (info.shape()[axis] - 1) * info.strides()[axis];
  }
  return {guarded_memory(span * element_size(info.type())), info};
}

}  // namespace muntin::test
