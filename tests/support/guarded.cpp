#include "support/guarded.hpp"

#if defined(_WIN32)
#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include <bit>
#include <cstring>
#include <new>

#include "core/math.hpp"
#include "platform/os.hpp"

namespace muntin::test {

namespace {

void forbid(void* start, std::size_t bytes) {
#if defined(_WIN32)
  DWORD before = 0;
  VirtualProtect(start, bytes, PAGE_NOACCESS, &before);
#else
  mprotect(start, bytes, PROT_NONE);
#endif
}

}  // namespace

std::shared_ptr<void> guarded_memory(std::size_t bytes) {
  const Index page = os::page_size();
  const Index usable = round_up(static_cast<Index>(bytes), page);
  const std::shared_ptr mapping = os::map_pages(usable + (2 * page));
  if (!mapping) throw std::bad_alloc();
  std::byte* first = static_cast<std::byte*>(mapping.get()) + page;
  forbid(first - page, page);
  forbid(first + usable, page);
  std::memset(first, 0xff, usable);

  // A sequence with no period, so that no argument of a test always gets the same side.
  static unsigned calls = 0;
  const bool against_the_end = std::popcount(calls++) % 2 == 0;
  return {mapping, against_the_end ? first + usable - bytes : first};
}

Tensor guarded_tensor(const TensorInfo& info) {
  Index span = info.elements() > 0 ? 1 : 0;
  for (int axis = 0; axis < info.rank() && span > 0; ++axis) {
    span += (info.shape()[axis] - 1) * info.strides()[axis];
  }
  return {guarded_memory(span * element_size(info.type())), info};
}

}  // namespace muntin::test
