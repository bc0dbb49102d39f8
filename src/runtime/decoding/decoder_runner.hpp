#pragma once

#include <span>
#include <vector>

#include "runtime/decoding/decoder_graph.hpp"
#include "runtime/decoding/growing_past.hpp"
#include "runtime/executor.hpp"

namespace muntin::runtime {

/// Runs a decoder's graph on tokens: it fills in the other inputs, and keeps what each run gives to
/// the next.
class DecoderRunner final : private OutputSource {
 public:
  /// Throws unless the network is a decoder. `graph` is its optimised one.
  DecoderRunner(const graph::Network& network, const graph::Graph& graph,
                const SessionResources& resources, Index max_length, bool f16_cache);

  /// How many tokens the model has seen.
  Index length() const { return length_; }
  /// 0 until it is known.
  Index vocabulary() const { return vocabulary_; }

  /// Forgets all tokens.
  void set_encoder_output(const ConstTensorView& output);
  /// Keeps at most so many tokens. With a state that cannot go back, it keeps none.
  void rewind(Index length);
  /// `tokens` begins with those that it has seen, and has more. If this throws, it may have seen
  /// some.
  void advance(std::span<const Index> tokens);
  /// After that, the last token's.
  std::span<const float> logits() const { return logits_; }

  Plan plan() const { return executor_.plan(); }

 private:
  /// What belongs to one of the model's inputs.
  struct Feed {
    /// Its elements, or for a growing past, the new rows.
    GrowingBuffer memory;
    ConstTensorView new_rows;
    GrowingPast past;
    /// For any other input that has a present.
    Tensor initial;
    DoubleBuffer state;
  };

  Memory memory_for(int output, const TensorInfo& info) override;
  /// An input of integers: `number(i)` for each i below `count`.
  template <class Number>
  ConstTensorView filled(int input, Index count, const Number& number);
  ConstTensorView input_for(int input, std::span<const Index> added);
  void run(std::span<const Index> added);

  std::span<const TensorSpec> specs_;
  DecoderSignature signature_;
  DecoderGraph graph_;
  Executor executor_;
  Index max_length_;
  Index length_ = 0;
  Index vocabulary_ = 0;
  Tensor encoder_output_;
  /// By input.
  std::vector<Feed> feeds_;
  std::vector<ConstTensorView> inputs_;
  /// By output after the logits: the input that it is for.
  std::vector<int> fed_inputs_;
  GrowingBuffer logits_memory_;
  std::span<const float> logits_;
};

}  // namespace muntin::runtime
