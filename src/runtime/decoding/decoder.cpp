#include "muntin/decoder.hpp"

#include <algorithm>
#include <random>

#include "core/interruption.hpp"
#include "core/math.hpp"
#include "cpu/selection/sampler.hpp"
#include "platform/float_mode.hpp"
#include "runtime/decoding/decoder_runner.hpp"
#include "runtime/model_state.hpp"
#include "runtime/session_options.hpp"

namespace muntin {

class Decoder::State {
 public:
  State(std::shared_ptr<Model::State> model, const DecoderOptions& given)
      : model_(std::move(model)),
        options_(runtime::completed({.threads = given.threads,
                                     .isa = given.isa,
                                     .scheduler = given.scheduler,
                                     .precision = given.precision})),
        variant_(model_->optimised_for(options_)),
        max_length_(given.max_length.value_or(max_elements)),
        // A prompt's plans seldom serve again.
        runner_(model_->network, variant_.graph,
                {.cpu = {.isa = *options_.isa,
                         .scheduler = *options_.scheduler,
                         .weights = model_->weights,
                         .precision = options_.precision},
                 .graph_name = variant_.name,
                 .keeps_plans = false,
                 .log = given.log},
                max_length_, given.f16_cache),
        sampler_(*options_.isa),
        seeds_(*options_.seed) {
    require(max_length_ > 0, "max_length must be at least 1, not {}", max_length_);
  }

  template <class Action>
  decltype(auto) serve(const Action& action) {
    const FloatModeScope mode(FloatMode::for_inference());
    const CallScope call(model_->budget);
    allow_interruption();
    return with_memory_errors(action);
  }

  std::span<const Index> tokens() const { return tokens_; }
  Precision precision() const { return options_.precision; }
  Plan plan() const { return runner_.plan(); }

  void set_encoder_output(const ConstTensorView& output) {
    runner_.set_encoder_output(output);
    tokens_.clear();
  }

  std::span<const float> feed(std::span<const Index> added) {
    check_room(std::ssize(added));
    for (const Index token : added) {
      require(token >= 0, "the token {} is out of range: none is negative", token);
      const Index count = runner_.vocabulary();
      require(count == 0 || token < count, "the token {} is out of range: the model's are 0 to {}",
              token, count - 1);
    }
    const Index before = std::ssize(tokens_);
    try {
      // Through a copy, since they may be some of its own.
      incoming_.assign(added.begin(), added.end());
      tokens_.insert(tokens_.end(), incoming_.begin(), incoming_.end());
      return logits();
    } catch (...) {
      rewind(before);
      throw;
    }
  }

  void rewind(Index length) {
    tokens_.resize(length);
    runner_.rewind(length);
  }

  Index sample(SamplingOptions sampling) {
    cpu::check_sampling(sampling);
    check_room(1);
    if (!sampling.seed) sampling.seed = seeds_();
    return tokens_.emplace_back(sampler_.draw(logits(), sampling, std::ssize(tokens_)));
  }

 private:
  void check_room(Index count) const {
    require(count <= max_length_ - std::ssize(tokens_),
            "the cache is full: it holds {} tokens and cannot take {} more, since max_length is {}",
            tokens_.size(), count, max_length_);
  }

  std::span<const float> logits() {
    require(!tokens_.empty(), "there are no tokens to go on from");
    const Index length = std::ssize(tokens_);
    if (runner_.length() < length || logits_length_ != length) {
      logits_length_ = 0;
      runner_.rewind(length - 1);
      runner_.advance(tokens_);
      logits_length_ = length;
    }
    return runner_.logits();
  }

  std::shared_ptr<Model::State> model_;
  SessionOptions options_;
  Model::State::Variant variant_;
  Index max_length_;
  runtime::DecoderRunner runner_;
  /// The runner has seen the first of them.
  std::vector<Index> tokens_;
  std::vector<Index> incoming_;
  /// After how many tokens the runner's logits are.
  Index logits_length_ = 0;
  cpu::Sampler sampler_;
  std::mt19937_64 seeds_;
};

Decoder::Decoder(const Model& model, const DecoderOptions& options) {
  const CallScope call(model.state_->budget);
  state_ = with_memory_errors([&] { return std::make_unique<State>(model.state_, options); });
}

Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

std::span<const Index> Decoder::tokens() const { return state_->tokens(); }

void Decoder::set_encoder_output(const ConstTensorView& output) {
  state_->serve([&] { state_->set_encoder_output(output); });
}

std::span<const float> Decoder::feed(std::span<const Index> tokens, const RunOptions& options) {
  Interruption interruption(options);
  return state_->serve([&] { return state_->feed(tokens); });
}

void Decoder::rewind(Index length) {
  require(length >= 0 && length <= std::ssize(tokens()),
          "cannot rewind to {} tokens, since there are {}", length, tokens().size());
  state_->rewind(length);
}

Index Decoder::sample(const SamplingOptions& sampling, const RunOptions& options) {
  Interruption interruption(options);
  return state_->serve([&] { return state_->sample(sampling); });
}

std::vector<Index> Decoder::generate(std::span<const Index> tokens,
                                     const GenerationOptions& options,
                                     const std::function<bool(Index)>& on_token) {
  require(options.max_new_tokens >= 0, "max_new_tokens cannot be {}", options.max_new_tokens);
  cpu::check_sampling(options.sampling);
  feed(tokens, options.run);
  std::vector<Index> added;
  while (std::ssize(added) < options.max_new_tokens) {
    const Index token = sample(options.sampling, options.run);
    if (std::ranges::count(options.stop, token) > 0) {
      rewind(std::ssize(this->tokens()) - 1);
      break;
    }
    added.push_back(token);
    if (on_token && !on_token(token)) break;
  }
  return added;
}

Precision Decoder::precision() const { return state_->precision(); }

Plan Decoder::plan() const { return state_->plan(); }

}  // namespace muntin
