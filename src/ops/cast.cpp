#include "ops/cast.hpp"

#include <array>

#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

Value explicit_cast(Value x, DataType type) {
  return x.type() == type ? x : emit(Cast(type, true), {x});
}

DataType take_target_type(Call& call) {
  const auto type = call.attributes.required<DataType>("to");
  require(type != DataType::Unknown && !is_quantized(type), "it cannot convert to {}", type);
  return type;
}

ValueList define_bit_cast(Call& call) {
  const DataType type = take_target_type(call);
  require(element_size(type) == element_size(call[0].type()), "{} and {} differ in size",
          call[0].type(), type);
  // A Bool is never any other byte than 0 or 1.
  return type == DataType::Bool ? cast(call[0], type) : emit(BitCast(type), call.inputs);
}

}  // namespace

DefinitionTable cast_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"BitCast", 1, 1, define_bit_cast},
      {"Cast", 1, 1,
       [](Call& call) -> ValueList { return explicit_cast(call[0], take_target_type(call)); }},
      {"CastLike", 2, 2,
       [](Call& call) -> ValueList { return explicit_cast(call[0], call[1].type()); }},
  });
  return definitions;
}

Value cast(Value x, DataType type) { return x.type() == type ? x : emit(Cast(type), {x}); }

void Cast::evaluate(const InputViews& inputs, Results outputs) const {
  visit_type(inputs.type(0), [&]<class From>() {
    const std::span<const From> from(data_of<From>(inputs[0]), inputs.info(0).elements());
    if (type == DataType::Bool) {
      std::ranges::transform(from, data_of<bool>(outputs[0]),
                             [](From value) { return convert<double>(value) != 0; });
      return;
    }
    visit_type(type, [&]<class To>() {
      std::ranges::transform(from, data_of<To>(outputs[0]),
                             [](From value) { return convert<To>(value); });
    });
  });
}

}  // namespace muntin::ops
