#include "ops/cast.hpp"

#include <array>

#include "core/scalar_arithmetic.hpp"
#include "core/tensors.hpp"
#include "core/visit_type.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

Values define_cast(Call& call) {
  const auto type = call.attributes.required<DataType>("to");
  require(type != DataType::Unknown && !is_quantized(type), "it cannot convert to {}", type);
  return cast(call[0], type);
}

}  // namespace

Definitions cast_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Cast", 1, 1, define_cast},
      {"CastLike", 2, 2, [](Call& call) -> Values { return cast(call[0], call[1].type()); }},
  });
  return definitions;
}

Value cast(Value x, DataType type) { return x.type() == type ? x : emit(Cast(type), {x}); }

void Cast::evaluate(const Operands& inputs, Results outputs) const {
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
