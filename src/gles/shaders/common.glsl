// What the built-in shaders share.

// The formats of a tensor. Vectors are four neighbours that are aligned and all there.
#define FLOATS 0
#define FLOAT_VECTORS 1
#define HALVES 2
#define HALF_VECTORS 3

#define GROUP_SIZE (LOCAL_SIZE_X * LOCAL_SIZE_Y * LOCAL_SIZE_Z)
#define INFINITY uintBitsToFloat(0x7f800000u)
#define NOT_A_NUMBER uintBitsToFloat(0x7fc00000u)

const ivec4 lanes = ivec4(0, 1, 2, 3);

// For work that is one long line, whatever the work group's shape.
int flat_index() { return work_group().x * GROUP_SIZE + int(gl_LocalInvocationIndex); }

// Takes the fastest of the positions that `index` counts through.
int take(inout int index, int size) {
  int rest = int(uint(index) / uint(size));
  int taken = index - rest * size;
  index = rest;
  return taken;
}

// The same, for an index that is usually below the size. A Mali needs 50 instructions to divide.
int take_if_large(inout int index, int size) {
  if (index >= size) return take(index, size);
  int taken = index;
  index = 0;
  return taken;
}

// mix() for integers, with which NVIDIA's compiler is not to be trusted.
uvec4 choose(uvec4 no, uvec4 yes, bvec4 which) { return no ^ ((no ^ yes) & (0u - uvec4(which))); }
ivec4 choose(ivec4 no, ivec4 yes, bvec4 which) { return no ^ ((no ^ yes) & -ivec4(which)); }

// A driver may assume that isnan() is false, and min() and max() may drop a NaN.
bvec4 is_nan(vec4 x) { return greaterThan(floatBitsToUint(x) & 0x7fffffffu, uvec4(0x7f800000u)); }
vec4 keeping_nan(vec4 x, vec4 result) {
  return uintBitsToFloat(choose(floatBitsToUint(result), floatBitsToUint(x), is_nan(x)));
}
vec4 least(vec4 a, vec4 b) { return keeping_nan(a, keeping_nan(b, min(a, b))); }
vec4 greatest(vec4 a, vec4 b) { return keeping_nan(a, keeping_nan(b, max(a, b))); }

vec4 from_halves(uvec4 bits) {
  return vec4(unpackHalf2x16(bits.x).x, unpackHalf2x16(bits.y).x, unpackHalf2x16(bits.z).x,
              unpackHalf2x16(bits.w).x);
}

// To nearest, ties to even. How packHalf2x16 rounds is up to the driver, and some truncate.
uvec4 to_halves(vec4 x) {
  uvec4 size = floatBitsToUint(x) & 0x7fffffffu;
  uvec4 normal = min((size - 0x37fff001u + ((size >> 13) & 1u)) >> 13, 0x7c00u);
  uvec4 subnormal = uvec4(roundEven(min(abs(x), 1.0) * 16777216.0));
  uvec4 bits = choose(normal, subnormal, lessThan(size, uvec4(0x38800000u)));
  return choose(bits, uvec4(0x7e00u), is_nan(x)) | ((floatBitsToUint(x) >> 16) & 0x8000u);
}
