#include <nlohmann/json.hpp>

#include "devices.hpp"
#include "report.hpp"

namespace muntin::cli {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json encode(const std::vector<T>& items);

Json encode(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Json encode(const Shape& shape) {
  Json sizes = Json::array();
  for (const Index size : shape) sizes.push_back(size == Shape::dynamic ? Json() : Json(size));
  return sizes;
}

Json encode(const TensorSpec& spec) {
  Json json = {{"name", spec.name},
               {"type", to_string(spec.type)},
               {"shape", spec.shape ? encode(*spec.shape) : Json()}};
  if (const Quantization& quantization = spec.quantization; !quantization.empty()) {
    json["quantization"] = {
        {"scales", quantization.scales()},
        {"zero_point", quantization.zero_point()},
        {"axis", quantization.is_per_channel() ? Json(quantization.axis()) : Json()}};
  }
  return json;
}

Json encode(const std::string& name, const TensorInfo& info) {
  return encode(TensorSpec{name, info.type(), info.shape(), info.quantization()});
}

Json encode(const Conversion& conversion) {
  return {{"width", conversion.from.width},
          {"height", conversion.from.height},
          {"colours", conversion.colours},
          {"layout", conversion.layout},
          {"scale", conversion.normalisation.scale},
          {"mean", conversion.normalisation.mean},
          {"std", conversion.normalisation.deviation}};
}

Json encode(const Input& input) {
  Json json = encode(input.name, input.tensor.info());
  if (input.file) json["file"] = *input.file;
  if (input.conversion) json["picture"] = encode(*input.conversion);
  return json;
}

Json encode(const ScoredClass& scored) {
  return {{"index", scored.index}, {"label", scored.label}, {"score", scored.score}};
}

Json encode(const RunReport::Output& output) {
  Json json = encode(output.name, output.info);
  json["min"] = output.statistics.min;
  json["mean"] = output.statistics.mean;
  json["max"] = output.statistics.max;
  json["not_finite"] = output.statistics.not_finite;
  json["first"] = output.statistics.first;
  if (output.file) json["file"] = *output.file;
  if (!output.rankings.empty()) json["top"] = encode(output.rankings);
  return json;
}

Json encode(const Plan::Step& step) {
  return {{"node", step.node},
          {"operation", step.operation},
          {"kernel", step.kernel},
          {"output_shape", encode(step.output.shape())},
          {"device", to_string(step.device)}};
}

Json encode(const Plan& plan) {
  const Placement placement = placement_of(plan);
  return {{"arena_bytes", plan.arena_bytes},
          {"partitions", placement.partitions},
          {"uploads", placement.uploads},
          {"downloads", placement.downloads},
          {"steps", encode(plan.steps)}};
}

Json encode(const Profile::Node& node) {
  return {{"name", node.name},       {"operation", node.operation},
          {"kernel", node.kernel},   {"device", to_string(node.device)},
          {"seconds", node.seconds}, {"flops", node.flops},
          {"bytes", node.bytes},     {"roofline_share", node.roofline_share}};
}

Json encode(const SlowNode& node) {
  return {{"name", node.name},
          {"operation", node.operation},
          {"share", node.share ? Json(*node.share) : Json()}};
}

Json encode(const gles::NDRange& range) { return {range.x, range.y, range.z}; }

Json encode(const gles::Limits& limits) {
  return {{"work_group_count", encode(limits.work_group_count)},
          {"work_group_size", encode(limits.work_group_size)},
          {"work_group_invocations", limits.work_group_invocations},
          {"shared_memory_bytes", limits.shared_memory_bytes},
          {"storage_blocks", limits.storage_blocks},
          {"storage_block_bytes", limits.storage_block_bytes},
          {"storage_alignment", limits.storage_alignment}};
}

Json encode(const gles::Adapter& adapter) {
  return {{"renderer", adapter.renderer},
          {"vendor", adapter.vendor},
          {"version", adapter.version},
          {"target", to_string(adapter.target)},
          {"limits", encode(adapter.limits)}};
}

Json encode(const RunReport& report) {
  return {{"inputs", encode(report.inputs)}, {"outputs", encode(report.outputs)}};
}

Json encode(const BenchReport& report) {
  return {{"inputs", encode(report.inputs)},
          {"device", to_string(report.device)},
          {"renderer", encode(report.renderer)},
          {"isa", to_string(report.isa)},
          {"precision", to_string(report.precision)},
          {"threads", report.threads},
          {"arena_bytes", report.arena_bytes},
          {"load_ms", report.load},
          {"prepare_ms", report.prepare},
          {"first_run_ms", report.first_run},
          {"runs", report.runs},
          {"min_ms", report.fastest},
          {"median_ms", report.median},
          {"p90_ms", report.percentile_90},
          {"max_ms", report.slowest},
          {"slow_nodes", encode(report.slow_nodes)}};
}

Json encode(const DecoderReport& report) {
  return {{"isa", to_string(report.isa)},
          {"precision", to_string(report.precision)},
          {"threads", report.threads},
          {"load_ms", report.load},
          {"prepare_ms", report.prepare},
          {"runs", report.runs},
          {"prompt_tokens", report.prompt},
          {"new_tokens", report.new_tokens},
          {"prompt_tokens_per_second", report.prompt_rate},
          {"new_tokens_per_second", report.new_token_rate}};
}

Json encode(const ProfileReport& report) {
  Json operators = Json::array();
  for (const auto& [name, nodes, seconds] : report.operators)
    operators.push_back({{"operator", name}, {"nodes", nodes}, {"seconds", seconds}});
  return {{"inputs", encode(report.inputs)},
          {"operators", operators},
          {"nodes", encode(report.nodes)},
          {"slow_nodes", encode(slow_nodes(report.nodes))}};
}

Json encode(const ModelSummary::Node& node) {
  return {{"name", node.name},
          {"operation", node.operation},
          {"inputs", node.inputs},
          {"outputs", node.outputs}};
}

Json encode(const VerifyReport::Difference& difference) {
  return {{"tensor", difference.tensor}, {"error", difference.error}};
}

Json encode(const VerifyReport::Culprit& culprit) {
  Json json = {{"node", culprit.node.name},
               {"operation", culprit.node.operation},
               {"only_when_fused", culprit.needs_fusion}};
  json.update(encode(culprit.difference));
  return json;
}

Json encode(const VerifyReport& report) {
  Json losses = Json::array();
  for (const auto& [node, added, error] : report.losses)
    losses.push_back({{"node", encode(node)}, {"added_error", added}, {"error", error}});
  return {{"inputs", encode(report.inputs)},
          {"device", to_string(report.device)},
          {"renderer", encode(report.renderer)},
          {"isa", to_string(report.isa)},
          {"precision", to_string(report.precision)},
          {"tolerance", report.tolerance},
          {"tensors", report.tensors},
          {"outputs", encode(report.outputs)},
          {"losses", losses},
          {"agrees", report.agrees()},
          {"first_difference", report.culprit ? encode(*report.culprit) : Json()}};
}

Json encode(const InspectReport& report) {
  Json json = {{"format", report.summary.format},
               {"weight_bytes", report.summary.weight_bytes},
               {"inputs", encode(report.inputs)},
               {"outputs", encode(report.outputs)},
               {"operators", report.summary.operators}};
  if (!report.summary.metadata.empty()) json["metadata"] = report.summary.metadata;
  if (!report.summary.signatures.empty()) json["signatures"] = report.summary.signatures;
  for (const auto& [node, reason] : report.faults) {
    json["faults"].push_back({{"node", encode(report.summary.nodes[node])}, {"reason", reason}});
  }
  if (report.lists_nodes) json["nodes"] = encode(report.summary.nodes);
  if (report.renderer) json["renderer"] = *report.renderer;
  json["slow_nodes"] = encode(report.slow_nodes);
  if (report.plan) json["plan"] = encode(*report.plan);
  return json;
}

Json encode(const InfoReport& report) {
  return {{"version", report.version},
          {"cpu", report.cpu.model},
          {"features", report.cpu.features},
          {"l1_bytes", report.cpu.l1_bytes},
          {"l2_bytes", report.cpu.l2_bytes},
          {"devices", report.devices},
          {"isas", report.isas},
          {"default_isa", to_string(report.default_isa)},
          {"default_threads", report.default_threads},
          {"adapters", encode(report.adapters)},
          {"gles_error", encode(report.gles_error)}};
}

template <class T>
Json encode(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(encode(item));
  return array;
}

std::string one_line(const Json& json) {
  // Names come from files and may hold any bytes; those that are not UTF-8 become U+FFFD.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string to_json_text(const Report& report) {
  return one_line(std::visit([](const auto& found) { return encode(found); }, report));
}

std::string to_json_line(const std::string& file,
                         const std::variant<RunReport, std::string>& result) {
  Json json = {{"file", file}};
  if (const auto* report = std::get_if<RunReport>(&result)) {
    json.update(encode(*report));
  } else {
    json["error"] = std::get<std::string>(result);
  }
  return one_line(json);
}

std::string to_trace(const std::vector<Profile::Node>& nodes) {
  Json events = Json::array();
  double start = 0;
  for (const Profile::Node& node : nodes) {
    events.push_back({{"name", node.operation},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", 0},
                      {"ts", start * 1e6},
                      {"dur", node.seconds * 1e6},
                      {"args", encode(node)}});
    start += node.seconds;
  }
  return one_line({{"traceEvents", events}});
}

}  // namespace muntin::cli
