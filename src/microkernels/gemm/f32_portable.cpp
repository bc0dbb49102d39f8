#include <cstring>

#include "microkernels/gemm/tile.hpp"

namespace muntin::micro {
namespace {

// The compiler's own vectors, which become SSE2 or NEON. Without FMA each product needs a register
// of its own, so 8 sums are what 16 registers hold.
struct Portable {
  using Vector [[gnu::vector_size(16)]] = float;
  static constexpr int lanes = 4;
  static constexpr int rows = 4;
  static constexpr int vectors = 2;

  static Vector broadcast(float x) { return Vector{x, x, x, x}; }
  static Vector load(const float* from) { return load_first(from, lanes); }
  static void store(Vector v, float* to) { store_first(v, to, lanes); }
  static Vector multiply_add(Vector a, Vector b, Vector sum) { return (a * b) + sum; }
  static Vector clamp(Vector v, Vector min, Vector max) {
    const Vector raised = min > v ? min : v;
    return max < raised ? max : raised;
  }

  static Vector load_first(const float* from, Index count) {
    Vector v{};
    std::memcpy(&v, from, count * sizeof(float));
    return v;
  }
  static void store_first(Vector v, float* to, Index count) {
    std::memcpy(to, &v, count * sizeof(float));
  }
};

}  // namespace

void gemm_f32_portable(const GemmStrip& strip) { multiply_strip<Portable>(strip); }

}  // namespace muntin::micro
