#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace muntin {

/// A thread's floating-point control word: rounding, traps and the treatment of subnormals.
struct FloatMode {
  static FloatMode current();
  /// Round to nearest, no traps, and subnormals read and written as zero: on many CPUs each
  /// subnormal operand costs a hundred cycles.
  static FloatMode for_inference();
  void install() const;

  std::uint64_t bits = 0;
};

#if defined(__x86_64__)

inline FloatMode FloatMode::current() { return {_mm_getcsr()}; }
inline FloatMode FloatMode::for_inference() { return {0x9fc0}; }
inline void FloatMode::install() const { _mm_setcsr(static_cast<unsigned>(bits)); }

#elif defined(__aarch64__)

inline FloatMode FloatMode::current() {
  FloatMode mode;
  asm volatile("mrs %0, fpcr" : "=r"(mode.bits));
  return mode;
}
inline FloatMode FloatMode::for_inference() { return {1U << 24}; }
inline void FloatMode::install() const { asm volatile("msr fpcr, %0" : : "r"(bits)); }

#else
#error "Muntin supports x86-64 and AArch64"
#endif

/// Puts the calling thread in a mode for as long as it lives.
class FloatModeScope {
 public:
  explicit FloatModeScope(FloatMode mode) { mode.install(); }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;
  ~FloatModeScope() { previous_.install(); }

 private:
  FloatMode previous_ = FloatMode::current();
};

}  // namespace muntin
