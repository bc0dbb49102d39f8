#include <fmt/core.h>

#include <algorithm>

#include "devices.hpp"
#include "report.hpp"
#include "text.hpp"

namespace muntin::cli {
namespace {

using Row = std::vector<std::string>;

/// Indented rows, with their columns aligned.
std::string table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += fmt::format("  {:{}}", row[i], i + 1 < row.size() ? widths[i] : 1);
    }
    text += '\n';
  }
  return text;
}

std::string number(double value) { return fmt::format("{:.6g}", value); }

std::string bytes(Index count) {
  if (count < 1 << 10) return fmt::format("{} B", count);
  const auto kibibytes = static_cast<double>(count) / 1024;
  return count < 1 << 20 ? fmt::format("{:.1f} KiB", kibibytes)
                         : fmt::format("{:.1f} MiB", kibibytes / 1024);
}

std::string describe(const Conversion& conversion) {
  const auto& [scale, mean, deviation] = conversion.normalisation;
  return fmt::format("  {}x{} pixels to {}x{}, {}, {}; scale {}; mean {}; std {}\n",
                     conversion.from.width, conversion.from.height, conversion.to.width,
                     conversion.to.height, conversion.colours, conversion.layout, number(scale),
                     join(mean, number), join(deviation, number));
}

std::string describe(const std::vector<Input>& inputs) {
  std::string text;
  for (const Input& input : inputs) {
    text += fmt::format("Input {}: {}, {}\n", input.name, to_string(input.tensor.info()),
                        input.file ? "from " + *input.file : "made up");
    if (input.conversion) text += describe(*input.conversion);
  }
  return text;
}

std::string describe(const Statistics& statistics, Index elements) {
  if (elements == 0) return "";
  const std::string first = join(statistics.first, number);
  if (elements == std::ssize(statistics.first)) return fmt::format("  {}\n", first);
  return fmt::format(
      "  {}, ...\n  min {}, mean {}, max {}{}\n", first, number(statistics.min),
      number(statistics.mean), number(statistics.max),
      statistics.not_finite > 0 ? fmt::format("; {} not finite", statistics.not_finite) : "");
}

std::string describe(const std::vector<Ranking>& rankings) {
  std::string text;
  for (std::size_t item = 0; item < rankings.size(); ++item) {
    if (rankings.size() > 1) text += fmt::format("  Item {}\n", item);
    for (const auto& [index, label, score] : rankings[item]) {
      text += fmt::format("  {:8.4f}  {} ({})\n", score, label.empty() ? "class" : label, index);
    }
  }
  return text;
}

std::string describe(const RunReport& report) {
  std::string text = describe(report.inputs);
  for (const RunReport::Output& output : report.outputs) {
    text += fmt::format("Output {}: {}{}\n", output.name, to_string(output.info),
                        output.file ? ", written to " + *output.file : "");
    if (!output.rankings.empty()) {
      text += describe(output.rankings);
    } else if (!output.file) {
      text += describe(output.statistics, output.info.elements());
    }
  }
  return text;
}

std::string describe_renderer(const std::optional<std::string>& renderer) {
  return renderer ? fmt::format("Renderer {}\n", *renderer) : "";
}

std::string describe(const std::vector<SlowNode>& nodes) {
  std::string text;
  for (const auto& [name, operation, share] : nodes) {
    text += fmt::format("Slow: {} \"{}\" has no fast kernel for this case{}\n", operation, name,
                        share ? fmt::format(", and takes {:.0f}% of the time", 100 * *share) : "");
  }
  return text;
}

std::string describe(const BenchReport& report) {
  return describe(report.inputs) + describe_renderer(report.renderer) +
         fmt::format("Device {}, instruction set {}, precision {}, threads {}, arena {}\n",
                     to_string(report.device), to_string(report.isa), to_string(report.precision),
                     report.threads, bytes(report.arena_bytes)) +
         fmt::format("Load {:.3f} ms, prepare {:.3f} ms, first run {:.3f} ms\n", report.load,
                     report.prepare, report.first_run) +
         fmt::format("Median {:.3f} ms of {} runs (min {:.3f}, 90% {:.3f}, max {:.3f})\n",
                     report.median, report.runs, report.fastest, report.percentile_90,
                     report.slowest) +
         describe(report.slow_nodes);
}

std::string describe(const DecoderReport& report) {
  return fmt::format("Instruction set {}, precision {}, threads {}\n", to_string(report.isa),
                     to_string(report.precision), report.threads) +
         fmt::format("Load {:.3f} ms, prepare {:.3f} ms, median of {} runs\n", report.load,
                     report.prepare, report.runs) +
         fmt::format("Prompt of {}: {:.1f} tokens/s\n", report.prompt, report.prompt_rate) +
         fmt::format("Next {}: {:.1f} tokens/s\n", report.new_tokens, report.new_token_rate);
}

std::string describe(const ProfileReport& report) {
  double total = 0;
  for (const Profile::Node& node : report.nodes) total += node.seconds;
  std::vector<Row> rows{
      {"       ms", "Share", "GFLOP/s", "   GB/s", "Roofline", "Operation", "Kernel", "Node"}};
  constexpr std::size_t usually_listed = 20;
  const std::size_t listed =
      report.lists_all ? report.nodes.size() : std::min(report.nodes.size(), usually_listed);
  for (const Profile::Node& node : std::span(report.nodes).first(listed)) {
    const double nanoseconds = std::max(node.seconds * 1e9, 1.0);
    rows.push_back({fmt::format("{:9.3f}", node.seconds * 1e3),
                    fmt::format("{:4.0f}%", 100 * node.seconds / total),
                    node.flops > 0 ? fmt::format("{:7.1f}", node.flops / nanoseconds) : "",
                    fmt::format("{:7.1f}", static_cast<double>(node.bytes) / nanoseconds),
                    fmt::format("{:7.0f}%", 100 * node.roofline_share), node.operation, node.kernel,
                    node.name});
  }
  std::vector<Row> sums{{"       ms", "Share", "Nodes", "Operator"}};
  for (const auto& [name, nodes, seconds] : report.operators) {
    sums.push_back({fmt::format("{:9.3f}", seconds * 1e3),
                    fmt::format("{:4.0f}%", 100 * seconds / total), fmt::format("{:5}", nodes),
                    name});
  }
  return describe(report.inputs) +
         fmt::format("{:.3f} ms in all, in {} nodes\n", total * 1e3, report.nodes.size()) +
         "By operator\n" + table(sums) +
         (listed < report.nodes.size()
              ? fmt::format("The slowest {} nodes; --all lists the others too\n", listed)
              : "By node\n") +
         table(rows) + describe(slow_nodes(report.nodes));
}

std::string describe(const VerifyReport& report) {
  std::string text = describe(report.inputs) + describe_renderer(report.renderer) +
                     fmt::format("Device {}, instruction set {}, precision {}, tolerance {:g}\n",
                                 to_string(report.device), to_string(report.isa),
                                 to_string(report.precision), report.tolerance);
  for (const auto& [tensor, error] : report.outputs) {
    text += fmt::format("Output {}: error {:.2g}\n", tensor, error);
  }
  if (!report.losses.empty()) {
    std::vector<Row> rows{{"Added", "Error", "Operation", "Node"}};
    for (const auto& [node, added, error] : report.losses)
      rows.push_back(
          {fmt::format("{:.2g}", added), fmt::format("{:.2g}", error), node.operation, node.name});
    text += "The nodes that lose most\n" + table(rows);
  }
  if (!report.culprit)
    return text + fmt::format("All {} tensors agree with the reference\n", report.tensors);
  const auto& [node, difference, needs_fusion] = *report.culprit;
  return text +
         fmt::format(
             "The first node that differs is {} \"{}\"{}: its result {} has the error {:.2g}\n",
             node.operation, node.name, needs_fusion ? ", when it is fused" : "", difference.tensor,
             difference.error);
}

/// All of them if they are asked for, and in any case those at fault.
std::string describe_nodes(const InspectReport& report) {
  std::vector<Row> rows;
  for (std::size_t i = 0; i < report.summary.nodes.size(); ++i) {
    const auto& [name, operation, inputs, outputs] = report.summary.nodes[i];
    const bool is_at_fault = report.faults.contains(i);
    if (!is_at_fault && !report.lists_nodes) continue;
    rows.push_back({operation, name, fmt::format("{} -> {}", join(inputs), join(outputs))});
    if (is_at_fault) rows.back().back() += "  <- CANNOT RUN: " + report.faults.at(i);
  }
  return rows.empty() && !report.lists_nodes ? "" : "Nodes\n" + table(rows);
}

std::string describe(const std::vector<TensorSpec>& specs) {
  std::vector<Row> rows;
  for (const TensorSpec& spec : specs) {
    std::string shape = spec.shape ? to_string(*spec.shape) : "any shape";
    if (!spec.quantization.empty()) shape += fmt::format(" ({})", to_string(spec.quantization));
    rows.push_back({spec.name, std::string(to_string(spec.type)), shape});
  }
  return table(rows);
}

std::string describe(const Plan& plan, bool with_devices) {
  std::vector<Row> rows;
  rows.reserve(plan.steps.size());
  for (const Plan::Step& step : plan.steps) {
    rows.push_back({step.operation, to_string(step.output.shape()), step.kernel, step.node});
    if (with_devices) rows.back().emplace(rows.back().begin(), to_string(step.device));
  }
  std::string text =
      fmt::format("Plan, with an arena of {}\n{}", bytes(plan.arena_bytes), table(rows));
  if (with_devices) {
    const auto [partitions, uploads, downloads] = placement_of(plan);
    text +=
        fmt::format("Partitions {}, uploads {}, downloads {}\n", partitions, uploads, downloads);
  }
  return text;
}

std::string describe_plan(const InspectReport& report) {
  if (report.plan) return describe(*report.plan, report.renderer.has_value());
  return report.renderer ? "Where each node runs depends on the shapes; give them with --shape\n"
                         : "";
}

std::string describe(const InspectReport& report) {
  std::vector<Row> operators;
  operators.reserve(report.summary.operators.size());
  for (const auto& [name, count] : report.summary.operators) {
    operators.push_back({name, std::to_string(count)});
  }
  const std::vector<std::string>& keys = report.summary.signatures;
  return fmt::format("{}; {} of weights\n{}Inputs\n{}Outputs\n{}Operators\n{}{}{}{}",
                     report.summary.format, bytes(report.summary.weight_bytes),
                     keys.empty() ? "" : fmt::format("Signatures {}\n", join(keys)),
                     describe(report.inputs), describe(report.outputs), table(operators),
                     describe_nodes(report), describe_renderer(report.renderer),
                     describe_plan(report)) +
         describe(report.slow_nodes);
}

std::string describe(const gles::Adapter& adapter) {
  const gles::Limits& limits = adapter.limits;
  return table({{"Renderer", adapter.renderer},
                {"Vendor", adapter.vendor},
                {"Version", adapter.version},
                {"Target", std::string(to_string(adapter.target))},
                {"Work-group count", to_string(limits.work_group_count)},
                {"Work-group size", fmt::format("{}, {} in all", to_string(limits.work_group_size),
                                                limits.work_group_invocations)},
                {"Shared memory", bytes(limits.shared_memory_bytes)},
                {"Storage blocks",
                 fmt::format("{} of {}, aligned to {}", limits.storage_blocks,
                             bytes(limits.storage_block_bytes), bytes(limits.storage_alignment))}});
}

std::string describe_adapters(const InfoReport& report) {
  std::string text = report.gles_error ? fmt::format("No GPU: {}\n", *report.gles_error) : "";
  for (std::size_t i = 0; i < report.adapters.size(); ++i) {
    text += fmt::format("OpenGL ES adapter {}\n{}", i, describe(report.adapters[i]));
  }
  return text;
}

std::string describe(const InfoReport& report) {
  const CpuInfo& cpu = report.cpu;
  return fmt::format("Muntin {}\n", report.version) +
         table({{"CPU", cpu.model},
                {"Features", join(cpu.features)},
                {"Caches", fmt::format("L1 {}, L2 {}", bytes(cpu.l1_bytes), bytes(cpu.l2_bytes))},
                {"Devices", join(report.devices)},
                {"Instruction sets", join(report.isas)},
                {"Default set", std::string(to_string(report.default_isa))},
                {"Default threads", std::to_string(report.default_threads)}}) +
         describe_adapters(report);
}

}  // namespace

std::string to_text(const Report& report) {
  return std::visit([](const auto& found) { return describe(found); }, report);
}

}  // namespace muntin::cli
