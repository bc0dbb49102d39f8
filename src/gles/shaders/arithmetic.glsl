// The function that OPERATION numbers, as ArithmeticOperation does. The last is not public.

// Correctly rounded wherever all three are normal numbers. GLSL's own may be 2.5 units off, which
// would turn floor(6 / 3) into 1.
vec4 quotient(vec4 a, vec4 b) {
  ivec4 x = floatBitsToInt(a);
  ivec4 y = floatBitsToInt(b);
  ivec4 dividend = (x & 0x7fffff) | 0x800000;
  ivec4 divisor = (y & 0x7fffff) | 0x800000;
  ivec4 shift = 23 + ivec4(lessThan(dividend, divisor));
  // An estimate of the 24 digits. Its remainder is small, so it survives the products' wrapping.
  ivec4 digits = ivec4(vec4(dividend) / vec4(divisor) * power_of_two(shift));
  digits += ivec4(roundEven(vec4((dividend << shift) - digits * divisor) / vec4(divisor)));
  ivec4 excess = 2 * ((dividend << shift) - digits * divisor);
  digits += ivec4(greaterThan(excess, divisor)) - ivec4(lessThan(excess, -divisor));

  ivec4 above = (x >> 23) & 0xff;
  ivec4 below = (y >> 23) & 0xff;
  ivec4 exponent = above - below + 150 - shift;
  uvec4 farthest = max(max(uvec4(above - 1), uvec4(below - 1)), uvec4(exponent - 1));
  vec4 exact = intBitsToFloat((((exponent - 1) << 23) + digits) | (((x ^ y) >> 31) << 31));
  return mix(a / b, exact, lessThan(farthest, uvec4(254)));
}

// As C's pow. GLSL's own is undefined for a negative base.
vec4 power(vec4 a, vec4 b) {
  vec4 y = exponential(b * logarithm(abs(a)));
  y = mix(y, vec4(1), equal(abs(a), vec4(1)));
  y = mix(y, with_sign_of(a, y), equal(fract(b * 0.5), vec4(0.5)));
  uvec4 has_no_root = uvec4(is_negative(a)) & uvec4(notEqual(floor(b), b));
  y = mix(y, vec4(NOT_A_NUMBER), bvec4(has_no_root & uvec4(notEqual(a, vec4(-INFINITY)))));
  // Squares and first powers are common, and expected to be exact.
  y = mix(mix(y, a, equal(b, vec4(1))), a * a, equal(b, vec4(2)));
  return mix(y, vec4(1), equal(b, vec4(0)));
}

vec4 apply(vec4 a, vec4 b) {
#if OPERATION == 0  // Add
  return a + b;
#elif OPERATION == 1  // Sub
  return a - b;
#elif OPERATION == 2  // Mul
  return a * b;
#elif OPERATION == 3  // Div
  return quotient(a, b);
#elif OPERATION == 4  // Min
  return least(a, b);
#elif OPERATION == 5  // Max
  return greatest(a, b);
#elif OPERATION == 6  // SquaredDiff
  return (a - b) * (a - b);
#elif OPERATION == 7  // Power
  return power(a, b);
#elif OPERATION == 8  // Prelu
  return mix(a, a * b, is_negative(a));
#elif OPERATION == 9  // b over a
  return mix(b, a, equal(b, vec4(0)));
#endif
}
