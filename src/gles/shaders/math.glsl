// Elementary functions to a few units in the last place, and right for infinities and NaN. The
// built-in ones promise far less: exp(80) may be 163 units off, and log(1.001) by 0.05%.
// The polynomials are those of the CPU's kernels.

bvec4 is_negative(vec4 x) { return lessThan(x, vec4(0)); }
vec4 limited(vec4 x, float low, float high) { return keeping_nan(x, min(max(x, low), high)); }
vec4 power_of_two(ivec4 n) { return intBitsToFloat((n + 127) << 23); }

vec4 with_sign_of(vec4 x, vec4 size) {
  return uintBitsToFloat(floatBitsToUint(abs(size)) | (floatBitsToUint(x) & 0x80000000u));
}

// exp(x) is 2^n times one more than the result, for |x| < 128.
vec4 reduced_expm1(vec4 x, out ivec4 n) {
  n = ivec4(roundEven(x * 1.44269504));
  // n·ln 2 in two parts. The first is an integer product, which no compiler merges with the second.
  vec4 r = x - vec4(n * 45426) * (1.0 / 65536.0) - vec4(n) * 1.42860677e-6;
  vec4 tail =
      0.49999994 + r * (0.166665211 + r * (0.041668389 + r * (0.00836871751 + r * 0.00138146104)));
  return r + r * r * tail;
}

vec4 exponential(vec4 x) {
  ivec4 n;
  vec4 fraction = reduced_expm1(clamp(x, -104.0, 89.0), n) + 1.0;
  // Through the exponent's bits: a compiler may regroup a product, and so make it overflow.
  ivec4 bits = floatBitsToInt(fraction);
  ivec4 exponent = (bits >> 23) + n;
  bits = choose((bits & 0x7fffff) | (exponent << 23), ivec4(0), lessThan(exponent, ivec4(1)));
  return keeping_nan(x, mix(intBitsToFloat(bits), vec4(INFINITY), greaterThan(exponent, ivec4(254))));
}

// exp(x) − 1, for x <= 0.
vec4 expm1_of_negative(vec4 x) {
  ivec4 n;
  vec4 rest = reduced_expm1(clamp(x, -18.0, 0.0), n);
  return keeping_nan(x, mix((rest + 1.0) * power_of_two(n) - 1.0, rest, equal(n, ivec4(0))));
}

// log((1 + s) / (1 − s)) by its series, for |s| <= 1/3.
vec4 twice_atanh(vec4 s) {
  vec4 z = s * s;
  vec4 tail = 2.0 / 9.0 + z * (2.0 / 11.0 + z * (2.0 / 13.0 + z * (2.0 / 15.0)));
  return s * (2.0 + z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * tail))));
}

vec4 logarithm(vec4 x) {
  // x = 2^n·m, with m between sqrt(1/2) and sqrt(2).
  ivec4 n = (floatBitsToInt(x) - 0x3f3504f3) >> 23;
  vec4 m = intBitsToFloat(floatBitsToInt(x) - (n << 23));
  vec4 y = vec4(n) * 0.693147181 + twice_atanh((m - 1.0) / (m + 1.0));
  y = mix(y, x, equal(x, vec4(INFINITY)));
  y = mix(y, vec4(NOT_A_NUMBER), is_negative(x));
  return keeping_nan(x, mix(y, vec4(-INFINITY), lessThan(abs(x), vec4(1.17549435e-38))));
}

vec4 sigmoid(vec4 x) {
  vec4 e = exponential(-abs(x));
  return mix(vec4(1), e, is_negative(x)) / (e + 1.0);
}

// erfc(z) for z >= 0, as the exponential of a polynomial. Absolute error 1e-7.
vec4 complementary_erf(vec4 z) {
  z = limited(z, 0.0, 10.0);
  vec4 tail = -0.000461541611 + z * (0.000146876686 + z * (-1.59639803e-05 + z * 6.11387577e-07));
  tail = -0.10329058 + z * (0.0204256251 + z * (-0.00150118023 + z * tail));
  return exponential(z * (-1.12838483 + z * (-0.636524558 + z * tail)));
}

vec4 error_function(vec4 x) {
  // Near zero, 1 − erfc would cancel.
  vec4 z = x * x;
  vec4 tail = 0.112737343 + z * (-0.0263602044 + z * 0.00415878324);
  return mix(with_sign_of(x, 1.0 - complementary_erf(abs(x))),
             x * (1.12837911 + z * (-0.376119286 + z * tail)), lessThan(abs(x), vec4(0.75)));
}
