#include "ops/logic.hpp"

#include <array>

#include "core/visit_type.hpp"
#include "ops/cast.hpp"
#include "ops/map_elements.hpp"
#include "ops/registry.hpp"

/// @file
/// Operations on truth values and on the bits of integers.

namespace muntin::ops {
namespace {

/// Where a call has no second operand, that is all ones, so that Xor inverts.
Value emit_gate(Gate gate, Call& call) {
  const Value x = call[0];
  const auto ones = [&] { return cast(call.builder.add_constant(scalar_tensor(-1)), x.type()); };
  return emit(Logic(gate), {x, call[1] ? call[1] : ones()});
}

template <Gate Which>
ValueList define_logical(Call& call) {
  require(call[0].type() == DataType::Bool, "it takes Bool, not {}", call[0].type());
  return emit_gate(Which, call);
}

template <Gate Which>
ValueList define_bitwise(Call& call) {
  const DataType type = call[0].type();
  require(!is_float(type) && type != DataType::Bool, "it takes integers, not {}", type);
  return emit_gate(Which, call);
}

ValueList define_bit_shift(Call& call) {
  using enum DataType;
  const DataType type = call[0].type();
  if (type != U8 && type != U16 && type != U32 && type != U64) {
    fail(ErrorCode::Unsupported, "it takes unsigned integers, not {}", type);
  }
  const auto direction = call.attributes.required<std::string>("direction");
  require(direction == "LEFT" || direction == "RIGHT",
          "the direction must be LEFT or RIGHT, not \"{}\"", direction);
  return emit_gate(direction == "LEFT" ? Gate::ShiftLeft : Gate::ShiftRight, call);
}

}  // namespace

DefinitionTable logic_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"And", 2, 2, define_logical<Gate::And>},
      {"BitShift", 2, 2, define_bit_shift},
      {"BitwiseAnd", 2, 2, define_bitwise<Gate::And>},
      {"BitwiseNot", 1, 1, define_bitwise<Gate::Xor>},
      {"BitwiseOr", 2, 2, define_bitwise<Gate::Or>},
      {"BitwiseXor", 2, 2, define_bitwise<Gate::Xor>},
      {"Not", 1, 1, define_logical<Gate::Xor>},
      {"Or", 2, 2, define_logical<Gate::Or>},
      {"Xor", 2, 2, define_logical<Gate::Xor>},
  });
  return definitions;
}

void Logic::evaluate(const InputViews& inputs, Results outputs) const {
  if (inputs.type(0) == DataType::Bool) {
    using Byte = std::uint8_t;
    // Bit 2a + b is the result, which keeps the choice of gate out of the loop.
    const Byte truth_table = through<Byte>(gate, 0b1100, 0b1010);
    return map_elements<Byte, Byte, Byte>(inputs, outputs[0], [truth_table](Byte a, Byte b) {
      return (truth_table >> ((2 * int{a != 0}) + int{b != 0})) & 1;
    });
  }
  visit_width(element_size(inputs.type(0)), [&]<class Word>() {
    map_elements<Word, Word, Word>(inputs, outputs[0],
                                   [gate = gate](Word a, Word b) { return through(gate, a, b); });
  });
}

}  // namespace muntin::ops
