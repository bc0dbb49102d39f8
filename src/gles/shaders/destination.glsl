// Writes the tensor dst, as source.glsl reads.

#if dst_FORMAT == FLOAT_VECTORS
layout(std430, binding = dst_BINDING) writeonly buffer dst_block { uvec4 dst_words[]; };
#elif dst_FORMAT == HALF_VECTORS
layout(std430, binding = dst_BINDING) writeonly buffer dst_block { uvec2 dst_words[]; };
#elif dst_FORMAT == FLOATS
layout(std430, binding = dst_BINDING) writeonly buffer dst_block { uint dst_words[]; };
#else
layout(std430, binding = dst_BINDING) buffer dst_block { uint dst_words[]; };

// The word's other half may be another tensor's, or another invocation's at this very moment.
void store_half(int at, uint bits) {
  int shift = (at & 1) * 16;
  atomicAnd(dst_words[at >> 1], ~(0xffffu << shift));
  atomicOr(dst_words[at >> 1], bits << shift);
}
#endif

void store_bits(int at, int step, int count, uvec4 bits) {
  at += muntin_dispatch[3][dst_BINDING];
#if dst_FORMAT == FLOAT_VECTORS
  dst_words[at >> 2] = bits;
#elif dst_FORMAT == HALF_VECTORS
  dst_words[at >> 2] = bits.xz | (bits.yw << 16);
#elif dst_FORMAT == FLOATS
  for (int i = 0; i < 4; ++i) {
    if (i < count) dst_words[at + i * step] = bits[i];
  }
#else
  if (step != 1 || count < 4) {
    for (int i = 0; i < 4; ++i) {
      if (i < count) store_half(at + i * step, bits[i]);
    }
  } else if ((at & 1) == 0) {
    dst_words[at >> 1] = bits.x | (bits.y << 16);
    dst_words[(at >> 1) + 1] = bits.z | (bits.w << 16);
  } else {
    store_half(at, bits.x);
    dst_words[(at >> 1) + 1] = bits.y | (bits.z << 16);
    store_half(at + 3, bits.w);
  }
#endif
}

void store(int at, int step, int count, vec4 values) {
#if dst_FORMAT >= HALVES
  store_bits(at, step, count, to_halves(values));
#else
  store_bits(at, step, count, floatBitsToUint(values));
#endif
}
