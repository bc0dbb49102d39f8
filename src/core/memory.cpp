#include "core/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "core/error.hpp"
#include "core/memory_budget.hpp"

namespace muntin {

std::shared_ptr<void> allocate(Index bytes) {
  // Weights and arenas are streamed through; huge pages spare them most page faults and TLB misses.
  constexpr Index huge_page = Index{2} << 20;
  const Index in_huge_pages = bytes / huge_page * huge_page;
  const auto alignment = std::align_val_t(in_huge_pages > 0 ? huge_page : memory_alignment);
  const auto release = [alignment, held = Reservation(bytes)](void* block) {
    ::operator delete(block, alignment);
  };
  std::shared_ptr<void> memory(::operator new(std::max<Index>(bytes, 1), alignment, std::nothrow),
                               release);
  if (!memory) fail(ErrorCode::OutOfMemory, "cannot allocate {} bytes", bytes);
  if (in_huge_pages > 0) madvise(memory.get(), in_huge_pages, MADV_HUGEPAGE);
  return memory;
}

std::shared_ptr<void> allocate_pages(Index bytes) {
  const Reservation held(bytes);
  const std::size_t size = std::max<Index>(bytes, 1);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail(ErrorCode::OutOfMemory, "cannot allocate {} bytes", bytes);
  return {pages, [size, held](void* start) { munmap(start, size); }};
}

void trim_heap() {
#if defined(__GLIBC__)
  malloc_trim(0);
#endif
}

}  // namespace muntin
