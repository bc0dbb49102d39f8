#include "bench_decoder.hpp"

#include <algorithm>

#include "muntin/decoder.hpp"
#include "muntin/scheduler.hpp"
#include "stopwatch.hpp"

namespace muntin::cli {
namespace {

constexpr int default_token_count = 64;
constexpr std::string_view encoder_output = "encoder_hidden_states";

bool is_encoder_shape(const ShapeOption& shape) { return shape.name == encoder_output; }

/// Zeros, in the shape that the call gives, or else with a prompt's length for an open one.
std::optional<Tensor> made_up_encoder_output(const Model& model, const Options& options,
                                             Index length) {
  const auto spec = std::ranges::find(model.inputs(), encoder_output, &TensorSpec::name);
  if (spec == model.inputs().end()) return std::nullopt;
  Shape shape =
      options.shapes.empty() ? spec->shape.value_or(Shape()) : options.shapes.back().shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == Shape::dynamic) shape[axis] = axis == 0 ? 1 : length;
  }
  Tensor output(TensorInfo(shape, spec->type));
  std::fill_n(static_cast<std::byte*>(output.data()), output.info().bytes(), std::byte());
  return output;
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

bool wants_tokens(const Model& model, const Options& options) {
  const auto is_open_past = [](const TensorSpec& spec) {
    return spec.name.starts_with("past") && spec.shape && !spec.shape->is_static();
  };
  const bool gives_inputs =
      !options.files.empty() || !std::ranges::all_of(options.shapes, is_encoder_shape);
  const bool is_asked = options.prompt || options.new_tokens || options.f16_cache;
  if (is_asked && (gives_inputs || options.session.device != Device::Cpu)) {
    throw Error(ErrorCode::InvalidArgument,
                "a decoder runs on the CPU, and takes no files and no shape but that of "
                "\"encoder_hidden_states\"");
  }
  return is_asked || (!gives_inputs && options.session.device == Device::Cpu &&
                      std::ranges::any_of(model.inputs(), is_open_past));
}

DecoderReport bench_decoder(const Model& model, const Options& options, double load) {
  const auto pool = std::make_shared<ThreadPool>(options.session.threads);
  DecoderReport report{.isa = options.session.isa ? *options.session.isa : default_isa(),
                       .threads = pool->thread_count(),
                       .load = load,
                       .prompt = options.prompt.value_or(default_token_count),
                       .new_tokens = options.new_tokens.value_or(default_token_count)};
  Stopwatch starting;
  Decoder decoder(model, {.isa = report.isa,
                          .scheduler = pool,
                          .precision = options.session.precision,
                          .f16_cache = options.f16_cache});
  report.precision = decoder.precision();
  if (const auto output = made_up_encoder_output(model, options, report.prompt))
    decoder.set_encoder_output(*output);
  std::vector<Index> prompt(report.prompt);
  const Index vocabulary = std::ssize(decoder.feed(std::span(prompt).first(1)));
  decoder.feed(std::span(prompt).first(1));
  report.prepare = starting.lap();
  for (Index i = 0; i < report.prompt; ++i) prompt[i] = i % vocabulary;

  std::vector<double> prompts;
  std::vector<double> tokens;
  for (double total = 0;
       options.runs ? report.runs < *options.runs : total < 1000 * options.seconds; ++report.runs) {
    decoder.rewind(0);
    Stopwatch stopwatch;
    decoder.feed(prompt);
    total += prompts.emplace_back(stopwatch.lap());
    // The first new token comes from the prompt's logits.
    decoder.generate({}, {.max_new_tokens = report.new_tokens + 1});
    total += tokens.emplace_back(stopwatch.lap());
  }
  report.prompt_rate = 1000 * static_cast<double>(report.prompt) / median_of(prompts);
  report.new_token_rate = 1000 * static_cast<double>(report.new_tokens) / median_of(tokens);
  return report;
}

}  // namespace muntin::cli
