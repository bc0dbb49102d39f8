#include "ops/comparison.hpp"

#include <array>
#include <limits>

#include "core/visit_type.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/map_elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

constexpr Relation equal{.name = "Equal", .equal = true};
constexpr Relation greater{.name = "Greater", .greater = true};
constexpr Relation greater_or_equal{.name = "GreaterOrEqual", .equal = true, .greater = true};
constexpr Relation less{.name = "Less", .less = true};
constexpr Relation less_or_equal{.name = "LessOrEqual", .less = true, .equal = true};

template <const Relation& Which>
constexpr Definition comparison{
    Which.name, 2, 2, [](Call& call) -> ValueList { return emit(Comparison(Which), call.inputs); }};

Value compare(const Relation& relation, Value x, double number) {
  return emit(Comparison(relation), {x, x.literal(number)});
}

ValueList define_is_nan(Call& call) {
  require_float(call[0].type());
  return ops::call("Not", emit(Comparison(equal), {call[0], call[0]}));
}

ValueList define_is_infinite(Call& call) {
  require_float(call[0].type());
  using Limits = std::numeric_limits<double>;
  const bool negative = call.attributes.flag("detect_negative", true);
  const bool positive = call.attributes.flag("detect_positive", true);
  const double sought = positive   ? Limits::infinity()
                        : negative ? -Limits::infinity()
                                   : Limits::quiet_NaN();
  return compare(equal, negative && positive ? ops::call("Abs", call[0]) : call[0], sought);
}

ValueList define_shrink(Call& call) {
  const float bias = call.attributes.real("bias", 0);
  const float threshold = call.attributes.real("lambd", 0.5F);
  const Value x = is_float(call[0].type()) ? call[0] : cast(call[0], DataType::F64);
  const Value upper = emit(Where(), {compare(greater, x, threshold), x + -bias, x.literal(0)});
  return cast(emit(Where(), {compare(less, x, -threshold), x + bias, upper}), call[0].type());
}

}  // namespace

DefinitionTable comparison_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      comparison<equal>,
      comparison<greater>,
      comparison<greater_or_equal>,
      comparison<less>,
      comparison<less_or_equal>,
      {"IsInf", 1, 1, define_is_infinite},
      {"IsNaN", 1, 1, define_is_nan},
      {"Shrink", 1, 1, define_shrink},
      {"Where", 3, 3, [](Call& call) -> ValueList { return emit(Where(), call.inputs); }},
  });
  return definitions;
}

void Comparison::evaluate(const InputViews& inputs, Results outputs) const {
  visit_type(inputs.type(0), [&]<class T>() {
    map_elements<bool, T, T>(inputs, outputs[0], [wanted = relation](T left, T right) {
      const auto a = convert<Native<T>>(left);
      const auto b = convert<Native<T>>(right);
      // No short circuit, since a branch on the data is mispredicted.
      return (wanted.less & (a < b)) + (wanted.equal & (a == b)) + (wanted.greater & (a > b)) > 0;
    });
  });
}

void Where::check(const InputViews& inputs) {
  require(inputs.type(0) == DataType::Bool, "the condition must be Bool, not {}", inputs.type(0));
  require_same_type(InputViews(inputs.begin() + 1, 2), 2);
}

void Where::evaluate(const InputViews& inputs, Results outputs) const {
  visit_width(element_size(outputs[0].type()), [&]<class Word>() {
    map_elements<Word, std::uint8_t, Word, Word>(
        inputs, outputs[0], [](std::uint8_t holds, Word a, Word b) { return holds != 0 ? a : b; });
  });
}

}  // namespace muntin::ops
