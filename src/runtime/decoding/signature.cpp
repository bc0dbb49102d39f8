#include "runtime/decoding/signature.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace muntin::runtime {
namespace {

using Role = DecoderSignature::Role;

constexpr auto named_roles = std::to_array<std::pair<std::string_view, Role>>({
    {"input_ids", Role::Tokens},
    {"decoder_input_ids", Role::Tokens},
    {"position_ids", Role::Positions},
    {"cache_position", Role::Positions},
    {"attention_mask", Role::AttentionMask},
    {"decoder_attention_mask", Role::AttentionMask},
    {"use_cache_branch", Role::HasPast},
    {"num_logits_to_keep", Role::LogitsCount},
    {"encoder_hidden_states", Role::EncoderOutput},
    {"encoder_attention_mask", Role::EncoderMask},
});

template <class Items, class Key, class Projection>
std::optional<int> position_among(const Items& items, const Key& key, Projection projection) {
  const auto found = std::ranges::find(items, key, projection);
  return found != items.end() ? std::optional<int>(found - items.begin()) : std::nullopt;
}

std::optional<int> present_of(std::string_view past, const std::vector<TensorSpec>& outputs) {
  for (const std::string_view prefix : {"past_key_values", "past"}) {
    if (!past.starts_with(prefix)) continue;
    const std::string name = text("present{}", past.substr(prefix.size()));
    if (const auto output = position_among(outputs, name, &TensorSpec::name)) return output;
  }
  return std::nullopt;
}

Role role_of_past(const TensorSpec& spec) {
  if (spec.name.find(".encoder.") != std::string::npos) return Role::EncoderPast;
  const bool has_rows = spec.shape->rank() >= 3 && (*spec.shape)[-2] == Shape::dynamic;
  return has_rows ? Role::Past : Role::State;
}

}  // namespace

DecoderSignature::DecoderSignature(const graph::Network& network)
    : logits(position_among(network.outputs, "logits", &TensorSpec::name)) {
  for (const TensorSpec& spec : network.inputs) {
    const auto named =
        position_among(named_roles, spec.name, &std::pair<std::string_view, Role>::first);
    const auto present = spec.shape ? present_of(spec.name, network.outputs) : std::nullopt;
    inputs.push_back({named     ? named_roles[*named].second
                      : present ? role_of_past(spec)
                                : Role::Unknown,
                      present});
  }
}

std::optional<int> DecoderSignature::find(Role role) const {
  return position_among(inputs, role, &Input::role);
}

}  // namespace muntin::runtime
