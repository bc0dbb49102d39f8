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

// A place in the buffer counts vectors if the format has them, and else elements. A loop that steps
// through places has less to compute for each load.
int $_places(int elements) { return elements >> (2 * ($_FORMAT & 1)); }
int $_place(int at) { return $_places(at + muntin_dispatch[3][$_BINDING]); }

uvec4 $_bits_from(int place, int step, int count) {
#if $_FORMAT == FLOAT_VECTORS
  return $_words[place];
#elif $_FORMAT == HALF_VECTORS
  return ($_words[place].xxyy >> uvec4(0, 16, 0, 16)) & 0xffffu;
#else
  ivec4 element = place + step * min(lanes, count - 1);
  ivec4 word = element >> ($_FORMAT / HALVES);
  uvec4 bits = uvec4($_words[word.x], $_words[word.y], $_words[word.z], $_words[word.w]);
#if $_FORMAT == HALVES
  bits = (bits >> uvec4((element & 1) * 16)) & 0xffffu;
#endif
  return bits & uvec4((lanes - count) >> 31);
#endif
}

vec4 $_load_from(int place, int step, int count) {
#if $_FORMAT == HALF_VECTORS
  uvec2 words = $_words[place];
  return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y));
#elif $_FORMAT == HALVES
  return from_halves($_bits_from(place, step, count));
#else
  return uintBitsToFloat($_bits_from(place, step, count));
#endif
}

uvec4 $_bits(int at, int step, int count) { return $_bits_from($_place(at), step, count); }
vec4 $_load(int at, int step, int count) { return $_load_from($_place(at), step, count); }
