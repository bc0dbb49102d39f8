// The operators on sequences and optionals, all of which end at import.

#include <array>

#include "core/tensor_views.hpp"
#include "import/onnx/importer.hpp"

namespace muntin::onnx {
namespace {

using ops::Sequence;
using ops::Value;

struct SequenceCall {
  const Entity& entity(std::size_t input) const {
    static const Entity left_out;
    return input < inputs.size() ? inputs[input] : left_out;
  }
  Value operator[](std::size_t input) const { return as_tensor(entity(input)); }
  const Sequence& sequence() const { return as_sequence(entity(0)); }

  graph::Builder& builder;
  Entities inputs;
  ops::Attributes attributes;
};

template <auto Import>
Entities of_sequences(Importer& importer, const NodeMessage& node, Scope& scope) {
  SequenceCall call{
      scope.builder(), scope.inputs_of(node),
      node.type == "Optional" ? ops::Attributes() : importer.attributes_of(node, scope)};
  const Entity result = Import(call);
  call.attributes.require_all_taken();
  return {result};
}

Entity concat_from_sequence(SequenceCall& call) {
  const auto axis = call.attributes.required<Index>("axis");
  return call.sequence().joined(call.builder, axis, call.attributes.flag("new_axis"));
}

Entity construct_sequence(SequenceCall& call) {
  Sequence sequence{call[0].type()};
  for (const Entity& item : call.inputs) sequence = sequence.inserted(as_tensor(item));
  return sequence;
}

Entity empty_sequence(SequenceCall& call) {
  return Sequence{data_type(call.attributes.integer("dtype", 1))};
}

Entity split_to_sequence(SequenceCall& call) {
  const Index axis = call.attributes.integer("axis", 0);
  return Sequence::split(call[0], call[1], axis, call.attributes.flag("keepdims", true));
}

/// An optional is its element, or is left out.
bool has_element(const SequenceCall& call) { return !call.inputs.empty(); }

Entity element_of_optional(SequenceCall& call) {
  require(has_element(call), "the optional has no element");
  return call.entity(0);
}

}  // namespace

std::span<const StructuralRow> sequence_rows() {
  using C = SequenceCall&;
  static constexpr auto rows = std::to_array<StructuralRow>({
      {"ConcatFromSequence", of_sequences<concat_from_sequence>},
      {"Optional", of_sequences<[](C call) { return call.entity(0); }>},
      {"OptionalGetElement", of_sequences<element_of_optional>},
      {"OptionalHasElement", of_sequences<[](C call) {
         return call.builder.add_constant(scalar_tensor(has_element(call)));
       }>},
      {"SequenceAt", of_sequences<[](C call) { return call.sequence().at(call[1]); }>},
      {"SequenceConstruct", of_sequences<construct_sequence>},
      {"SequenceEmpty", of_sequences<empty_sequence>},
      {"SequenceErase",
       of_sequences<[](C call) { return call.sequence().erased(call.builder, call[1]); }>},
      {"SequenceInsert",
       of_sequences<[](C call) { return call.sequence().inserted(call[1], call[2]); }>},
      {"SequenceLength", of_sequences<[](C call) { return call.sequence().length(call.builder); }>},
      {"SplitToSequence", of_sequences<split_to_sequence>},
  });
  return rows;
}

}  // namespace muntin::onnx
