#include <array>
#include <cmath>

#include "core/tensor_views.hpp"
#include "ops/arithmetic.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

/// @file
/// Functions of one float that are no activations, and so are left to the C library.

namespace muntin::ops {
namespace {

struct LibraryFunction final : Elementwise<LibraryFunction> {
  /// `function` takes either type of float.
  LibraryFunction(std::string_view label, auto function)
      : label(label), of_float(function), of_double(function) {}

  std::string name() const override { return std::string(label); }
  static void check(const InputViews& inputs) { require_float(inputs.type(0)); }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Index count = inputs.info(0).elements();
    if (inputs.type(0) == DataType::F32) {
      // Several times faster than through float64, for the sines of position codes and vocoders.
      const float* x = data_of<float>(inputs[0]);
      std::transform(x, x + count, data_of<float>(outputs[0]), of_float);
      return;
    }
    for (Index i = 0; i < count; ++i) set_real(outputs[0], i, of_double(real_at(inputs[0], i)));
  }

  std::string_view label;
  float (*of_float)(float);
  double (*of_double)(double);
};

ValueList emit_function(Call& call, const LibraryFunction& function) {
  return emit(function, call.inputs);
}

ValueList define_sign(Call& call) {
  const Value x = call[0];
  if (is_float(x.type())) {
    return emit_function(call, {"Sign", [](auto y) { return y > 0 ? 1 : y < 0 ? -1 : y; }});
  }
  // An unsigned type turns the -1 into 0.
  const Value at_most_one = arithmetic(ArithmeticOperation::Min, x, x.literal(1));
  return arithmetic(ArithmeticOperation::Max, at_most_one, x.literal(-1));
}

}  // namespace

// An overloaded function cannot be passed, only named.
#define MUNTIN_LIBRARY_FUNCTION(Name, function) \
  {Name, 1, 1,                                  \
   [](Call& call) { return emit_function(call, {Name, [](auto x) { return function(x); }}); }}

DefinitionTable function_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      MUNTIN_LIBRARY_FUNCTION("Acos", std::acos),
      MUNTIN_LIBRARY_FUNCTION("Acosh", std::acosh),
      MUNTIN_LIBRARY_FUNCTION("Asin", std::asin),
      MUNTIN_LIBRARY_FUNCTION("Asinh", std::asinh),
      MUNTIN_LIBRARY_FUNCTION("Atan", std::atan),
      MUNTIN_LIBRARY_FUNCTION("Atanh", std::atanh),
      MUNTIN_LIBRARY_FUNCTION("Cos", std::cos),
      MUNTIN_LIBRARY_FUNCTION("Cosh", std::cosh),
      MUNTIN_LIBRARY_FUNCTION("Sin", std::sin),
      MUNTIN_LIBRARY_FUNCTION("Sinh", std::sinh),
      MUNTIN_LIBRARY_FUNCTION("Tan", std::tan),
      {"Sign", 1, 1, define_sign},
  });
  return definitions;
}

#undef MUNTIN_LIBRARY_FUNCTION

}  // namespace muntin::ops
