// Reads the tensor $: `count` elements, at least one, from `at` on and `step` apart. The other
// lanes are zero. A format of vectors has no use for either number.

layout(std430, binding = $_BINDING) readonly buffer $_block {
#if $_FORMAT == FLOAT_VECTORS
  uvec4 $_words[];
#elif $_FORMAT == HALF_VECTORS
  uvec2 $_words[];
#else
  uint $_words[];
#endif
};

uvec4 $_bits(int at, int step, int count) {
  at += muntin_dispatch[3][$_BINDING];
#if $_FORMAT == FLOAT_VECTORS
  return $_words[at >> 2];
#elif $_FORMAT == HALF_VECTORS
  return ($_words[at >> 2].xxyy >> uvec4(0, 16, 0, 16)) & 0xffffu;
#else
  ivec4 element = at + step * min(lanes, count - 1);
  ivec4 word = element >> ($_FORMAT / HALVES);
  uvec4 bits = uvec4($_words[word.x], $_words[word.y], $_words[word.z], $_words[word.w]);
#if $_FORMAT == HALVES
  bits = (bits >> uvec4((element & 1) * 16)) & 0xffffu;
#endif
  return mix(uvec4(0), bits, lessThan(lanes, ivec4(count)));
#endif
}

vec4 $_load(int at, int step, int count) {
#if $_FORMAT >= HALVES
  return from_halves($_bits(at, step, count));
#else
  return uintBitsToFloat($_bits(at, step, count));
#endif
}
