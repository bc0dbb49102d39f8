#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "microkernels/gemm/tile.hpp"

namespace muntin::micro {
namespace {

// The compiler's own vectors, which become SSE2 or NEON. Without FMA each product needs a register
// of its own, so 8 sums are what 16 registers hold.
template <class T>
struct Portable {
  using Sum = T;
  using Vector [[gnu::vector_size(16)]] = T;
  static constexpr int lanes = 4;
  static constexpr int rows = 4;
  static constexpr int vectors = 2;

  static Vector broadcast(T x) { return Vector{x, x, x, x}; }
  static Vector load_first(const T* from, Index count) {
    Vector v{};
    std::memcpy(&v, from, count * sizeof(T));
    return v;
  }
  static void store_first(Vector v, T* to, Index count) { std::memcpy(to, &v, count * sizeof(T)); }
};

struct F32 : Portable<float> {
  using Weight = float;

  static Vector load_weights(const float* from) { return load_first(from, lanes); }
  static Vector multiply_add(Vector a, Vector b, Vector sum) { return (a * b) + sum; }
  static Vector clamp(Vector v, Vector min, Vector max) {
    const Vector raised = min > v ? min : v;
    return max < raised ? max : raised;
  }
};

struct BF16 : F32 {
  using Words [[gnu::vector_size(16)]] = std::uint32_t;

  static Vector multiply_add(Vector a, Vector b, Vector sum) {
    const auto low = [](Vector pairs) { return Vector(Words(pairs) << 16); };
    const auto high = [](Vector pairs) { return Vector(Words(pairs) & 0xFFFF0000); };
    return sum + (high(a) * high(b)) + (low(a) * low(b));
  }
};

struct S8 : Portable<std::int32_t> {
  using Weight = std::int16_t;
  using Bytes [[gnu::vector_size(8)]] = std::int8_t;
  using Halves [[gnu::vector_size(16)]] = std::int16_t;

  static Vector load_weights(const Weight* from) {
    Bytes bytes;
    std::memcpy(&bytes, from, sizeof bytes);
    return Vector(__builtin_convertvector(bytes, Halves));
  }
  static Vector multiply_add(Vector a, Vector b, Vector sum) {
#if defined(__SSE2__)
    return wrapping_sum(sum, Vector(_mm_madd_epi16(__m128i(a), __m128i(b))));
#else
    return wrapping_sum(sum, (((a << 16) >> 16) * ((b << 16) >> 16)) + ((a >> 16) * (b >> 16)));
#endif
  }
};

struct S16 : S8 {
  using Weight = std::int32_t;
  static Vector load_weights(const Weight* from) { return load_first(from, lanes); }
};

}  // namespace

void gemm_f32_portable(const GemmStrip<float>& strip) { multiply_strip<F32>(strip); }
void gemm_bf16_portable(const GemmStrip<float>& strip) { multiply_strip<BF16>(strip); }
void gemm_s8_portable(const GemmStrip<std::int32_t>& strip) { multiply_strip<S8>(strip); }
void gemm_s16_portable(const GemmStrip<std::int32_t>& strip) { multiply_strip<S16>(strip); }

}  // namespace muntin::micro
