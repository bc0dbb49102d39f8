#include <algorithm>
#include <cmath>
#include <utility>

#include "bench_decoder.hpp"
#include "commands.hpp"
#include "devices.hpp"
#include "stopwatch.hpp"

namespace muntin::cli {
namespace {

std::vector<Named<Shape>> shapes_of(const std::vector<Input>& inputs) {
  std::vector<Named<Shape>> shapes;
  shapes.reserve(inputs.size());
  for (const Input& input : inputs) shapes.push_back({input.name, input.tensor.shape()});
  return shapes;
}

std::vector<Named<TensorView>> buffers_of(const Model& model, const Outputs& outputs) {
  std::vector<Named<TensorView>> buffers;
  for (const Tensor& output : outputs) {
    buffers.push_back({model.outputs()[buffers.size()].name, output});
  }
  return buffers;
}

/// The times of repeated runs, fastest first.
std::vector<double> time_runs(Session& session, NamedList<ConstTensorView> inputs,
                              NamedList<TensorView> outputs, const Options& options) {
  std::vector<double> times;
  double total = 0;
  while (options.runs ? std::ssize(times) < *options.runs : total < 1000 * options.seconds) {
    Stopwatch stopwatch;
    session.run(inputs, outputs);
    total += times.emplace_back(stopwatch.lap());
  }
  std::ranges::sort(times);
  return times;
}

double quantile(const std::vector<double>& sorted, double fraction) {
  return sorted[std::lround(fraction * static_cast<double>(sorted.size() - 1))];
}

}  // namespace

Report bench(const Options& options) {
  BenchReport report;
  Stopwatch loading;
  const Model model = Model::load(options.model, options.load);
  report.load = loading.lap();
  if (wants_tokens(model, options)) return bench_decoder(model, options, report.load);

  report.inputs = read_inputs(model, options, WithoutFile::MadeUpValues);
  const std::vector inputs = views_of(report.inputs);

  Stopwatch starting;
  const SessionOptions session_options = open_device(options);
  Session session(model, session_options);
  session.reshape(shapes_of(report.inputs));
  report.prepare = starting.lap();
  const Outputs outputs = session.run(inputs);
  report.first_run = starting.lap();

  const std::vector times = time_runs(session, inputs, buffers_of(model, outputs), options);
  report.runs = std::ssize(times);
  report.fastest = times.front();
  report.median = quantile(times, 0.5);
  report.percentile_90 = quantile(times, 0.9);
  report.slowest = times.back();

  report.device = options.session.device;
  report.renderer = renderer_of(session_options);
  report.isa = session.isa();
  report.precision = session.precision();
  report.threads = session.threads();
  const Plan plan = session.plan();
  report.arena_bytes = plan.arena_bytes;
  if (has_references(plan)) report.slow_nodes = slow_nodes(session.profile(inputs, 1).nodes);
  return report;
}

}  // namespace muntin::cli
