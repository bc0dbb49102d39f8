/// @file
/// Generating tokens with a language model, or with the decoder of an encoder-decoder.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "muntin/serving.hpp"
#include "muntin/session.hpp"

namespace muntin {

/// How a decoder runs its model, which is always on the CPU.
struct DecoderOptions {
  /// These five are as in `SessionOptions`.
  int threads = 0;
  std::optional<Isa> isa{};
  std::shared_ptr<Scheduler> scheduler{};
  Precision precision = Precision::F32;
  LogCallback log{};
  /// The most tokens that it may hold. By default only the model and the memory limit them.
  std::optional<Index> max_length{};
  /// Rounds the cache's keys and values to F16, which halves its size and the time to read it.
  bool f16_cache = false;
};

/// How the next token is chosen.
struct SamplingOptions {
  /// The logits are divided by it. With 0, the likeliest token is taken.
  float temperature = 0;
  /// Only the fewest of the likeliest tokens that have this share of the probability are drawn
  /// from.
  float top_p = 1;
  /// After equal tokens, equal seeds give equal ones on any number of threads. By default each draw
  /// has a new seed.
  std::optional<std::uint64_t> seed{};
};

/// How a run of tokens is generated.
struct GenerationOptions {
  Index max_new_tokens = 256;
  SamplingOptions sampling{};
  /// Tokens that end the run. Such a token is neither given nor kept.
  std::vector<Index> stop{};
  RunOptions run{};
};

/// One sequence of tokens, with the cache of its keys and values. It serves one thread at a time.
/// A call that throws leaves the tokens as they were, but for those that `generate` has given.
class MUNTIN_API Decoder {
 public:
  /// Throws unless the model has `input_ids`, `logits`, and a past for each present.
  /// docs/decoders.md lists the other inputs that it may have.
  explicit Decoder(const Model& model, const DecoderOptions& options = {});
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  /// All so far, fed or generated. Valid until they change.
  std::span<const Index> tokens() const;

  /// Starts a new sequence, which attends to a copy of an encoder's output: [positions, size], or
  /// that with a batch of one.
  void set_encoder_output(const ConstTensorView& output);

  /// Appends tokens, and returns the logits for the one after them. Those are valid until the next
  /// call. There may be no tokens, unless it holds none either.
  std::span<const float> feed(std::span<const Index> tokens, const RunOptions& options = {});

  /// Keeps only so many of the first tokens.
  void rewind(Index length);

  /// Chooses the next token, and appends it. The model sees it only when logits are next needed.
  Index sample(const SamplingOptions& sampling = {}, const RunOptions& options = {});

  /// Feeds `tokens`, and then samples. It gives each new token to `on_token`, if there is one, and
  /// stops early if that returns false. Returns the new tokens.
  std::vector<Index> generate(std::span<const Index> tokens, const GenerationOptions& options = {},
                              const std::function<bool(Index)>& on_token = {});

  /// As `Session::precision`.
  Precision precision() const;

  /// The steps of the model's last run.
  Plan plan() const;

 private:
  class MUNTIN_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace muntin
