#include "runtime/decoding/decoder_runner.hpp"

#include <algorithm>
#include <functional>

#include "core/scalar_arithmetic.hpp"
#include "core/visit_type.hpp"
#include "runtime/arguments.hpp"

namespace muntin::runtime {
namespace {

using enum DecoderSignature::Role;

/// A prompt runs in pieces, so that its memory does not grow with its length. Each has its own
/// plan.
constexpr Index most_tokens_at_once = 256;

DecoderSignature checked_signature(const graph::Network& network) {
  DecoderSignature signature(network);
  require(signature.find(Tokens) && signature.logits,
          "the model is no decoder: it needs the input \"input_ids\" and the output \"logits\", "
          "but has the inputs {} and the outputs {}",
          join(network.inputs, ", ", std::mem_fn(&TensorSpec::name)),
          join(network.outputs, ", ", std::mem_fn(&TensorSpec::name)));
  require(signature.find(Past) || signature.find(State),
          "the model is no decoder with a cache: it has no \"past_key_values\" inputs with "
          "\"present\" outputs. Export it with its past");
  if (const std::optional<int> input = signature.find(Unknown)) {
    const std::string& name = network.inputs[*input].name;
    fail(ErrorCode::Unsupported, "a decoder does not know what to give the input \"{}\"{}", name,
         name.starts_with("past") ? ", for which there is no present. Use the merged file" : "");
  }
  if (!network.states.empty())
    fail(ErrorCode::Unsupported, "a decoder cannot have random operators or variables");
  return signature;
}

/// Zeros for one sequence, with no positions.
Tensor empty_past(const TensorSpec& spec, DataType type) {
  Shape shape = *spec.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == Shape::dynamic) shape[axis] = axis == 0 ? 1 : 0;
  }
  return zeros({shape, type});
}

}  // namespace

DecoderRunner::DecoderRunner(const graph::Network& network, const graph::Graph& graph,
                             const SessionResources& resources, Index max_length, bool f16_cache)
    : specs_(network.inputs),
      signature_(checked_signature(network)),
      graph_(graph, signature_, f16_cache),
      executor_(graph_.graph, resources),
      max_length_(max_length),
      feeds_(specs_.size()),
      inputs_(specs_.size()) {
  executor_.expect_tokens(signature_);
  for (int input = 0; input < std::ssize(specs_); ++input) {
    if (!signature_.inputs[input].present) continue;
    fed_inputs_.push_back(input);
    feeds_[input].initial = empty_past(
        specs_[input], graph_.graph.values[graph_.graph.inputs[input]].partial_info.type);
  }
  const std::optional<Shape>& logits = network.outputs[*signature_.logits].shape;
  if (logits && logits->rank() > 0) vocabulary_ = std::max<Index>((*logits)[-1], 0);
}

void DecoderRunner::set_encoder_output(const ConstTensorView& output) {
  const std::optional<int> input = signature_.find(EncoderOutput);
  require(input.has_value(),
          "the model has no input \"encoder_hidden_states\", so it takes no encoder's output");
  const Shape shape = padded_to_rank(output.shape(), std::max(output.info().rank(), 3));
  require(output.info().rank() >= 2 && shape.rank() == 3 && shape[0] == 1 && shape[1] > 0,
          "an encoder's output has one sequence of positions, not the shape {}", output.shape());
  const TensorInfo info = with_shape(output.info(), shape);
  check_input(specs_[*input], info);
  check_memory("input", specs_[*input], output);
  const Tensor copy(info);
  copy_elements(output, {copy.data(), densified(output.info())});
  encoder_output_ = copy;
  length_ = 0;
}

void DecoderRunner::rewind(Index length) {
  if (length >= length_) return;
  const auto can_go_back = [&](int input) {
    return graph_.gives_new_rows[input] || signature_.inputs[input].role == EncoderPast;
  };
  length_ = std::ranges::all_of(fed_inputs_, can_go_back) ? length : 0;
}

Memory DecoderRunner::memory_for(int output, const TensorInfo& info) {
  if (output == 0) {
    require(info.rank() > 0 && info.elements() > 0, "the model's logits have the shape {}",
            info.shape());
    const std::span all(static_cast<float*>(logits_memory_.at_least(info.bytes())),
                        info.elements());
    vocabulary_ = info.shape()[-1];
    logits_ = all.last(vocabulary_);
    return all.data();
  }
  const int input = fed_inputs_[output - 1];
  Feed& feed = feeds_[input];
  if (!graph_.gives_new_rows[input]) return feed.state.memory_for_next(info);
  feed.new_rows = {feed.memory.at_least(info.bytes()), info};
  return feed.memory.memory.get();
}

template <class Number>
ConstTensorView DecoderRunner::filled(int input, Index count, const Number& number) {
  const TensorSpec& spec = specs_[input];
  Shape shape = Shape::filled(spec.shape ? spec.shape->rank() : 2, 1);
  if (shape.rank() > 0) shape[-1] = count;
  const TensorInfo info(shape, storage_type(spec.type));
  check_input(spec, info);
  void* memory = feeds_[input].memory.extended(0, info.bytes());
  visit_type(info.type(), [&]<class T>() {
    for (Index i = 0; i < info.elements(); ++i) static_cast<T*>(memory)[i] = convert<T>(number(i));
  });
  return {memory, info};
}

ConstTensorView DecoderRunner::input_for(int input, std::span<const Index> added) {
  const Index count = std::ssize(added);
  const auto one = [](Index /*i*/) { return Index{1}; };
  const Feed& feed = feeds_[input];
  switch (signature_.inputs[input].role) {
    case Tokens: return filled(input, count, [&](Index i) { return added[i]; });
    case Positions: return filled(input, count, [&](Index i) { return length_ + i; });
    case AttentionMask: return filled(input, length_ + count, one);
    case HasPast: return filled(input, 1, [&](Index /*i*/) { return std::min<Index>(length_, 1); });
    case LogitsCount: return filled(input, 1, one);
    case EncoderOutput: return encoder_output_;
    case EncoderMask: return filled(input, encoder_output_.shape()[1], one);
    default:
      if (length_ == 0) return feed.initial;
      return graph_.gives_new_rows[input] ? feed.past.first(length_) : feed.state.current();
  }
}

void DecoderRunner::run(std::span<const Index> added) {
  for (int input = 0; input < std::ssize(inputs_); ++input)
    inputs_[input] = input_for(input, added);
  executor_.run(inputs_, *this);
  for (const int input : fed_inputs_) {
    if (!graph_.gives_new_rows[input]) continue;
    const ConstTensorView& rows = feeds_[input].new_rows;
    require(rows.shape()[-2] == std::ssize(added), "the model adds {} rows to \"{}\" for {} tokens",
            rows.shape()[-2], specs_[input].name, added.size());
    feeds_[input].past.write(length_, rows, max_length_);
  }
  // Nothing fails from here on.
  for (const int input : fed_inputs_) {
    const bool is_settled = signature_.inputs[input].role == EncoderPast && length_ > 0;
    if (!graph_.gives_new_rows[input] && !is_settled) feeds_[input].state.advance();
  }
  length_ += std::ssize(added);
}

void DecoderRunner::advance(std::span<const Index> tokens) {
  const bool needs_encoder = signature_.find(EncoderOutput) || signature_.find(EncoderMask);
  require(!needs_encoder || !encoder_output_.info().empty(),
          "the model needs an encoder's output: call set_encoder_output first");
  const std::optional<Shape>& declared = specs_[*signature_.find(Tokens)].shape;
  const bool takes_one = declared && declared->rank() > 0 && (*declared)[-1] == 1;
  // A merged file's branch with a past is traced for one token, and may have no causal mask.
  const bool is_merged = signature_.find(HasPast).has_value();
  while (length_ < std::ssize(tokens)) {
    const std::span rest = tokens.subspan(length_);
    const Index most = takes_one || (is_merged && length_ > 0) ? 1
                       : is_merged                             ? std::ssize(rest)
                                                               : most_tokens_at_once;
    in_context([&] { return text("with {} tokens", std::min(length_ + most, std::ssize(tokens))); },
               [&] { run(rest.first(std::min(most, std::ssize(rest)))); });
  }
}

}  // namespace muntin::runtime
