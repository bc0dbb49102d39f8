#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace muntin::runtime {

/// What a decoder's inputs and outputs are for, going by the names that exporters agree on.
struct DecoderSignature {
  enum class Role : std::uint8_t {
    Unknown,
    Tokens,
    Positions,
    /// One for each token of the past, and for each new one.
    AttentionMask,
    /// Chooses between a merged file's branches: with a past, or without.
    HasPast,
    /// For how many of the last positions logits are wanted.
    LogitsCount,
    EncoderOutput,
    EncoderMask,
    /// The keys or the values of one layer, with a row for each token so far.
    Past,
    /// Those that the first run computes from the encoder's output.
    EncoderPast,
    /// Anything else that one run gives to the next.
    State,
  };

  struct Input {
    Role role;
    /// For the last three roles: the output that has its next value.
    std::optional<int> present{};
  };

  /// Of any model. One that is no decoder lacks some roles.
  explicit DecoderSignature(const graph::Network& network);

  /// The first input that has this role.
  std::optional<int> find(Role role) const;

  std::vector<Input> inputs;
  std::optional<int> logits;
};

}  // namespace muntin::runtime
