#include "support/allocations.hpp"

#include <malloc.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

constexpr std::align_val_t usual{alignof(std::max_align_t)};

std::atomic<long> allocations = 0;
std::atomic<long> doomed = -1;
std::atomic<long> bytes_out = 0;

void* acquire(std::size_t bytes, std::align_val_t alignment) noexcept {
  void* memory = nullptr;
  if (allocations++ == doomed) return nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) != 0) return nullptr;
  bytes_out += static_cast<long>(malloc_usable_size(memory));
  return memory;
}

void release(void* memory) noexcept {
  bytes_out -= static_cast<long>(malloc_usable_size(memory));
  std::free(memory);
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
