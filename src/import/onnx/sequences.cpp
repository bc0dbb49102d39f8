// The operators on sequences and optionals, all of which end at import.

#include <array>

#include "core/tensor_views.hpp"
#include "import/onnx/importer.hpp"
#include "ops/cast.hpp"

namespace muntin::onnx {
namespace {

using ops::Sequence;
using ops::Value;
using Role = Sequence::Role;

struct SequenceCall {
  Entity entity(std::size_t input) const {
    return input < inputs.size() ? inputs[input] : Entity();
  }
  Value operator[](std::size_t input) const { return as_tensor(entity(input)); }
  const Sequence& sequence() const {
    require(!inputs.empty() && as_sequence(inputs[0]).role == Role::Sequence,
            "it needs a sequence");
    return as_sequence(inputs[0]);
  }
  /// Null for what is no optional, and so is its own element.
  const Sequence* optional() const {
    const Sequence* given = inputs.empty() ? nullptr : std::get_if<Sequence>(inputs.data());
    return given != nullptr && given->role != Role::Sequence ? given : nullptr;
  }

  graph::Builder& builder;
  Entities inputs;
  ops::Attributes attributes;
};

template <auto Import>
Entities of_sequences(Importer& importer, const NodeMessage& node, Scope& scope) {
  SequenceCall call{scope.builder(), scope.inputs_of(node), importer.attributes_of(node, scope)};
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

Entities import_optional(Importer& /*importer*/, const NodeMessage& node, Scope& scope) {
  const Entities inputs = scope.inputs_of(node);
  if (inputs.empty()) {
    const auto attributes = scope.attributes_of(node);
    require(attributes.size() == 1, "it needs an input or a type");
    const AttributeMessage& type = *attributes[0].second;
    return {Sequence{.type = data_type(type.integer),
                     .role = type.is_sequence ? Role::OptionalSequence : Role::OptionalTensor}};
  }
  if (const auto* tensor = std::get_if<Value>(inputs.data())) {
    return {Sequence{.type = tensor->type(), .role = Role::OptionalTensor}.inserted(*tensor)};
  }
  Sequence optional = as_sequence(inputs[0]);
  require(optional.role == Role::Sequence, "an optional cannot hold another");
  optional.role = Role::OptionalSequence;
  optional.tail.push_back(scope.builder().add_constant(Tensor({{0}, optional.type})));
  return {optional};
}

Entity has_element(SequenceCall& call) {
  const Sequence* optional = call.optional();
  if (optional == nullptr) return call.builder.add_constant(scalar_tensor(!call.inputs.empty()));
  return ops::cast(optional->length(call.builder), DataType::Bool);
}

Entity element_of_optional(SequenceCall& call) {
  require(!call.inputs.empty(), "the optional has no element");
  const Sequence* optional = call.optional();
  if (optional == nullptr) return call.inputs[0];
  if (optional->role == Role::OptionalTensor)
    return optional->at(call.builder.add_constant(scalar_tensor(Index{0})));
  Sequence element = optional->erased(call.builder, {});
  element.role = Role::Sequence;
  return element;
}

}  // namespace

std::span<const StructuralRow> sequence_rows() {
  using C = SequenceCall&;
  static constexpr auto rows = std::to_array<StructuralRow>({
      {"ConcatFromSequence", of_sequences<concat_from_sequence>},
      {"Optional", import_optional},
      {"OptionalGetElement", of_sequences<element_of_optional>},
      {"OptionalHasElement", of_sequences<has_element>},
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
