// The function that ACTIVATION numbers, as Activation::Function does.

#include "math.glsl"

vec4 activate(vec4 x, float alpha, float beta) {
#if ACTIVATION == 0  // Identity
  return x;
#elif ACTIVATION == 1  // Clamp
  return limited(x, alpha, beta);
#elif ACTIVATION == 2  // LeakyRelu
  return mix(x, x * alpha, is_negative(x));
#elif ACTIVATION == 3  // ThresholdedRelu
  return mix(vec4(0), x, greaterThan(x, vec4(alpha)));
#elif ACTIVATION == 4  // Elu
  return mix(x, expm1_of_negative(x) * alpha, is_negative(x));
#elif ACTIVATION == 5  // Sigmoid
  return sigmoid(x);
#elif ACTIVATION == 6  // HardSigmoid
  return limited(x * alpha + beta, 0.0, 1.0);
#elif ACTIVATION == 7  // Swish
  return x * sigmoid(x * alpha);
#elif ACTIVATION == 8  // HardSwish
  return x * limited(x * alpha + beta, 0.0, 1.0);
#elif ACTIVATION == 9  // Tanh
  vec4 e = expm1_of_negative(-abs(x + x));
  return with_sign_of(x, e / (e + 2.0));
#elif ACTIVATION == 10  // Softplus
  vec4 e = exponential(-abs(x));
  return max(x, 0.0) + twice_atanh(e / (e + 2.0));
#elif ACTIVATION == 11  // Softsign
  return mix(x / (abs(x) + 1.0), sign(x), greaterThan(abs(x), vec4(1e30)));
#elif ACTIVATION == 12  // Mish: tanh(softplus(x)) is u / (u + 2).
  vec4 e = exponential(min(x, 20.0));
  vec4 u = e * (e + 2.0);
  return x * min(u / (u + 2.0), 1.0);
#elif ACTIVATION == 13  // Gelu
  vec4 tail = 0.5 * complementary_erf(abs(x) * 0.707106781);
  return x * mix(1.0 - tail, tail, is_negative(x));
#elif ACTIVATION == 14  // GeluTanh: (1 + tanh(y)) / 2 is sigmoid(2y).
  return x * sigmoid(x * (1.5957691 + 0.07135481 * x * x));
#elif ACTIVATION == 15  // Abs
  return abs(x);
#elif ACTIVATION == 16  // Neg
  return -x;
#elif ACTIVATION == 17  // Exp
  return exponential(x);
#elif ACTIVATION == 18  // Log
  return logarithm(x);
#elif ACTIVATION == 19  // Sqrt
  return mix(sqrt(x), vec4(NOT_A_NUMBER), is_negative(x));
#elif ACTIVATION == 20  // Reciprocal
  return 1.0 / x;
#elif ACTIVATION == 21  // Erf
  return error_function(x);
#elif ACTIVATION == 22  // Floor
  return floor(x);
#elif ACTIVATION == 23  // Ceil
  return ceil(x);
#elif ACTIVATION == 24  // Round
  return roundEven(x);
#endif
}
