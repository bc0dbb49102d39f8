#include "support/allocations.hpp"

#if defined(__APPLE__)
#include <malloc/malloc.h>
#else
#include <malloc.h>
#endif

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

constexpr std::align_val_t usual{alignof(std::max_align_t)};

std::atomic<long> allocations = 0;
std::atomic<long> doomed = -1;
std::atomic<long> bytes_out = 0;

#if defined(_WIN32)
void* aligned_block(std::size_t bytes, std::size_t alignment) {
  return _aligned_malloc(bytes, alignment);
}
/// It is off by an amount that depends on the alignment, but the same at both ends of a block's
/// life.
std::size_t size_of(void* memory) { return memory != nullptr ? _aligned_msize(memory, 1, 0) : 0; }
void free_block(void* memory) { _aligned_free(memory); }
#else
void* aligned_block(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  return posix_memalign(&memory, std::max(alignment, sizeof memory), bytes) == 0 ? memory : nullptr;
}
#if defined(__APPLE__)
std::size_t size_of(void* memory) { return malloc_size(memory); }
#else
std::size_t size_of(void* memory) { return malloc_usable_size(memory); }
#endif
void free_block(void* memory) { std::free(memory); }
#endif

void* acquire(std::size_t bytes, std::align_val_t alignment) noexcept {
  if (allocations++ == doomed) return nullptr;
  void* memory = aligned_block(bytes, static_cast<std::size_t>(alignment));
  bytes_out += static_cast<long>(size_of(memory));
  return memory;
}

void release(void* memory) noexcept {
  bytes_out -= static_cast<long>(size_of(memory));
  free_block(memory);
}

}  // namespace

// The forms for arrays call these, unless a sanitizer has replaced them all.

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* memory = acquire(bytes, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t bytes) { return operator new(bytes, usual); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return acquire(bytes, usual);
}
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return acquire(bytes, alignment);
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}

namespace muntin::test {

long count_allocations(const std::function<void()>& action) {
  const long before = allocations;
  action();
  return allocations - before;
}

long allocated_bytes() { return bytes_out; }

bool with_failing_allocation(long failing, const std::function<void()>& action) {
  struct Reprieve {
    ~Reprieve() { doomed = -1; }
  } const reprieve;
  doomed = allocations + failing;
  return count_allocations(action) > failing;
}

}  // namespace muntin::test
