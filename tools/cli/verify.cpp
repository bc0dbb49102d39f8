#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "commands.hpp"
#include "devices.hpp"

namespace muntin::cli {
namespace {

using Difference = VerifyReport::Difference;
using Tensors = std::map<std::string, Tensor>;

/// A tensor that depends on the inputs, and that a node reads or the model gives.
struct Computed {
  std::string name;
  /// Positions among the model's nodes. An output is read after the last.
  std::size_t producer;
  std::size_t last_reader;
};

std::vector<Computed> computed_tensors(const Model& model) {
  const std::vector<ModelSummary::Node>& nodes = model.summary().nodes;
  std::map<std::string, std::size_t> last_readers;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::string& input : nodes[node].inputs) last_readers[input] = node;
  }
  for (const TensorSpec& output : model.outputs()) last_readers[output.name] = nodes.size();

  std::set<std::string> varying;
  for (const TensorSpec& input : model.inputs()) varying.insert(input.name);
  const auto varies = [&](const std::string& name) { return varying.contains(name); };
  std::vector<Computed> tensors;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (std::ranges::none_of(nodes[node].inputs, varies)) continue;
    for (const std::string& name : nodes[node].outputs) {
      varying.insert(name);
      if (last_readers.contains(name)) tensors.push_back({name, node, last_readers[name]});
    }
  }
  return tensors;
}

/// In 8 bits, a rounding that goes the other way is a whole quantization step. Each later layer
/// turns that into more of them, until the error is the model's own quantization noise: 0.13 in
/// MobileNetV2.
double usual_tolerance(const Model& model, const Tensors& tensors, bool stores_f16,
                       Precision precision) {
  const auto requantizes = [](const ModelSummary::Node& node) {
    return node.operation.ends_with("QuantizeLinear") || node.operation.starts_with("QLinear") ||
           node.operation.ends_with("MatMulNBits");
  };
  const auto has = [&](const auto& is_such) {
    return std::ranges::any_of(tensors, is_such,
                               [](const auto& entry) { return entry.second.type(); });
  };
  if (precision == Precision::Int8 || has(is_quantized) ||
      std::ranges::any_of(model.summary().nodes, requantizes))
    return 0.25;
  if (precision == Precision::BF16 || has([](DataType type) { return type == DataType::BF16; }))
    return 0.05;
  return stores_f16 || has([](DataType type) { return type == DataType::F16; }) ? 0.02 : 1e-4;
}

class Verifier {
 public:
  explicit Verifier(const Options& options)
      : options_(options),
        model_(Model::load(options.model, options.load)),
        inputs_(read_inputs(model_, options, WithoutFile::MadeUpValues)),
        device_(open_device(options)),
        precision_(Session(model_, device_).precision()),
        computed_(computed_tensors(model_)),
        expected_(compute(computed_, {.threads = 1, .reference = true})),
        tolerance_(options.tolerance.value_or(
            usual_tolerance(model_, expected_, device_.f16_storage, precision_))) {}

  VerifyReport report() const {
    VerifyReport report{.inputs = inputs_,
                        .device = device_.device,
                        .renderer = renderer_of(device_),
                        .isa = device_.isa ? *device_.isa : default_isa(),
                        .precision = precision_,
                        .tolerance = tolerance_,
                        .tensors = std::ssize(computed_),
                        .outputs = compare(alive_after(nodes().size() - 1))};
    // When every tensor is asked for, each node runs by itself.
    const std::vector each = compare(computed_);
    if (precision_ != Precision::F32) report.losses = largest_losses(each);
    // Rounding that the user asked for may swamp a small tensor, and counts only in the outputs.
    if (precision_ != Precision::F32 && std::ranges::none_of(report.outputs, is_wrong()))
      return report;
    if (const auto first = std::ranges::find_if(each, is_wrong()); first != each.end()) {
      report.culprit = {nodes()[computed_[first - each.begin()].producer], *first};
    } else if (std::ranges::any_of(report.outputs, is_wrong())) {
      report.culprit = find_fused_culprit();
    }
    return report;
  }

 private:
  const std::vector<ModelSummary::Node>& nodes() const { return model_.summary().nodes; }

  std::function<bool(const Difference&)> is_wrong() const {
    return [this](const Difference& difference) { return !(difference.error <= tolerance_); };
  }

  /// What the graph gives if it is cut after this node.
  std::vector<Computed> alive_after(std::size_t node) const {
    std::vector alive = computed_;
    std::erase_if(alive, [&](const Computed& tensor) {
      return tensor.producer > node || tensor.last_reader <= node;
    });
    return alive;
  }

  Session session_for(const std::vector<Computed>& wanted, SessionOptions device) const {
    device.seed = options_.session.seed.value_or(0);
    LoadOptions load = options_.load;
    load.outputs.clear();
    for (const Computed& tensor : wanted) load.outputs.push_back(tensor.name);
    return Session(Model::load(options_.model, load), device);
  }

  Tensors compute(const std::vector<Computed>& wanted, const SessionOptions& device) const {
    if (wanted.empty()) return {};
    const Outputs outputs = session_for(wanted, device).run(views_of(inputs_));
    Tensors tensors;
    for (std::size_t i = 0; i < wanted.size(); ++i) tensors.emplace(wanted[i].name, outputs[i]);
    return tensors;
  }

  std::vector<Difference> compare(const std::vector<Computed>& wanted) const {
    const Tensors actual = compute(wanted, device_);
    std::vector<Difference> differences;
    differences.reserve(wanted.size());
    for (const Computed& tensor : wanted) {
      const std::string& name = tensor.name;
      differences.push_back({name, relative_error(actual.at(name), expected_.at(name))});
    }
    return differences;
  }

  /// By the name of their node.
  std::map<std::string, std::string> kernels_in(Precision precision) const {
    SessionOptions device = device_;
    device.precision = precision;
    Session session = session_for(computed_, device);
    session.run(views_of(inputs_));
    std::map<std::string, std::string> kernels;
    for (const Plan::Step& step : session.plan().steps) kernels[step.node] += step.kernel;
    return kernels;
  }

  /// A node rounds if the precision changes its kernels. Its error adds to its inputs' as
  /// independent ones do, in squares.
  std::vector<VerifyReport::Loss> largest_losses(const std::vector<Difference>& each) const {
    constexpr std::size_t most_listed = 10;
    auto exact = kernels_in(Precision::F32);
    auto rounding = kernels_in(precision_);
    std::map<std::string, double> errors;
    for (const auto& [tensor, error] : each) errors.emplace(tensor, error);
    std::vector<VerifyReport::Loss> losses;
    for (const Computed& tensor : computed_) {
      const ModelSummary::Node& node = nodes()[tensor.producer];
      double before = 0;
      for (const std::string& input : node.inputs) before = std::max(before, errors[input]);
      const double after = errors[tensor.name];
      if (after > before && rounding[node.name] != exact[node.name]) {
        losses.push_back({node, std::sqrt((after * after) - (before * before)), after});
      }
    }
    std::ranges::sort(losses, std::greater(), &VerifyReport::Loss::added);
    losses.resize(std::min(losses.size(), most_listed));
    return losses;
  }

  /// Bisects for where to cut the graph, whose nodes before the cut fuse as they usually do.
  VerifyReport::Culprit find_fused_culprit() const {
    std::size_t first = 0;
    std::size_t last = nodes().size() - 1;
    while (first < last) {
      const std::size_t middle = (first + last) / 2;
      if (std::ranges::any_of(compare(alive_after(middle)), is_wrong())) {
        last = middle;
      } else {
        first = middle + 1;
      }
    }
    const std::vector differences = compare(alive_after(last));
    return {nodes()[last], std::ranges::max(differences, {}, &Difference::error), true};
  }

  const Options& options_;
  Model model_;
  std::vector<Input> inputs_;
  SessionOptions device_;
  Precision precision_;
  std::vector<Computed> computed_;
  Tensors expected_;
  double tolerance_;
};

}  // namespace

VerifyReport verify(const Options& options) { return Verifier(options).report(); }

}  // namespace muntin::cli
