#include "core/memory.hpp"

#include <algorithm>
#include <new>

#include "core/error.hpp"
#include "core/memory_budget.hpp"
#include "platform/os.hpp"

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
  if (in_huge_pages > 0) os::prefer_huge_pages(memory.get(), in_huge_pages);
  return memory;
}

std::shared_ptr<void> allocate_pages(Index bytes) {
  const Reservation held(bytes);
  const std::shared_ptr pages = os::map_pages(std::max<Index>(bytes, 1));
  if (!pages) fail(ErrorCode::OutOfMemory, "cannot allocate {} bytes", bytes);
  return {pages.get(), [pages, held](void* /*start*/) {}};
}

}  // namespace muntin
