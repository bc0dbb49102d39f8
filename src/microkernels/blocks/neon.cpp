#include "microkernels/blocks/blocks.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "microkernels/blocks/chunk_tile.hpp"

namespace muntin::micro {
namespace {

struct Simd {
  using Words [[gnu::vector_size(16)]] = std::int32_t;
  using Floats [[gnu::vector_size(16)]] = float;
  /// A sum of 16 bits for each byte of the words.
  struct Dots {
    int16x8_t low;
    int16x8_t high;
  };
  static constexpr Index lanes = 4;
  static constexpr int rows = 2;
  static constexpr bool takes_bytes = false;

  static Dots centred(const Chunk& chunk) {
    const int16x8_t halves =
        vreinterpretq_s16_u64(vdupq_n_u64(std::bit_cast<std::uint32_t>(chunk.centring_halves)));
    return {halves, halves};
  }
  static Dots add_products(Dots sum, Words nibbles, Words bytes) {
    return {vmlal_s8(sum.low, vget_low_s8(int8x16_t(nibbles)), vget_low_s8(int8x16_t(bytes))),
            vmlal_high_s8(sum.high, int8x16_t(nibbles), int8x16_t(bytes))};
  }
  static Floats total(Dots sum) {
    return vcvtq_f32_s32(vpaddq_s32(vpaddlq_s16(sum.low), vpaddlq_s16(sum.high)));
  }
  static Floats multiply_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
};

}  // namespace
}  // namespace muntin::micro

namespace muntin::micro {

void chunk_gemm_neon(const BlockPanel& b, Rows<const Chunk> a, Index rows, float* c) {
  multiply_chunks<Simd>(b, a, rows, c);
}

}  // namespace muntin::micro

#endif
