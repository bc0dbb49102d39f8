#include "ops/registry.hpp"
#include "ops/any_rank.hpp"

#include <unordered_map>

namespace muntin::ops {
namespace {

constexpr auto families = {
    arithmetic_definitions,    cast_definitions,
    comparison_definitions,    concat_definitions,
    convolution_definitions,   cumulative_definitions,
    detection_definitions,     einsum_definitions,
    fourier_definitions,       function_definitions,
    gather_definitions,        generator_definitions,
    integer_layer_definitions, linear_attention_definitions,
    logic_definitions,         matmul_definitions,
    matrix_definitions,        normalization_definitions,
    pad_definitions,           patch_definitions,
    pooling_definitions,       quantization_definitions,
    random_definitions,        rearrangement_definitions,
    recurrent_definitions,     reduction_definitions,
    reshape_definitions,       resize_definitions,
    sampling_definitions,      scatter_definitions,
    selection_definitions,     softmax_definitions,
    transformer_definitions,   unary_definitions,
    window_definitions,
};

void check_inputs(const Definition& definition, const Call& call) {
  const auto count = static_cast<int>(call.inputs.size());
  require(count <= definition.most_inputs, "it takes at most {} inputs, not {}",
          definition.most_inputs, count);
  const bool is_list = definition.most_inputs == Definition::any;
  for (int input = 0; input < std::max(definition.required_inputs, is_list ? count : 0); ++input) {
    require(static_cast<bool>(call[input]), "input {} is missing", input);
  }
}

}  // namespace

const Definition* find_definition(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Definition*> all;
    for (const auto family : families) {
      for (const Definition& definition : family()) all.emplace(definition.name, &definition);
    }
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

ValueList define(std::string_view name, Call& call) {
  const Definition* definition = find_definition(name);
  if (definition == nullptr) fail(ErrorCode::Unsupported, "there is no operator \"{}\"", name);
  check_inputs(*definition, call);
  return define_at_any_rank(call, [=](Call& attempt) {
    ValueList results = definition->define(attempt);
    attempt.attributes.require_all_taken();
    if (std::ssize(results) < attempt.outputs) {
      fail(ErrorCode::Unsupported, "only {} of its {} outputs can be computed", results.size(),
           attempt.outputs);
    }
    results.resize(attempt.outputs);
    return results;
  });
}

Value call(std::string_view name, const ValueList& inputs, std::vector<Attribute> attributes) {
  require(!inputs.empty() && inputs[0], "input 0 is missing");
  Call request{inputs[0].builder(), inputs, Attributes(std::move(attributes))};
  return define(name, request)[0];
}

}  // namespace muntin::ops
