#include "runtime/profiler.hpp"

#include <bit>
#include <cstring>

#include "core/memory_budget.hpp"
#include "graph/builder.hpp"
#include "graph/passes.hpp"
#include "ops/registry.hpp"
#include "runtime/timeline.hpp"

namespace muntin::runtime {
namespace {

/// Outputs that nobody reads.
class Discard final : public OutputSource {
 public:
  Memory memory_for(int output, const TensorInfo& info) override {
    Tensor& tensor = tensors_[output];
    if (tensor.info() != info) tensor = Tensor(info);
    return tensor.data();
  }

 private:
  std::map<int, Tensor> tensors_;
};

std::vector<Timeline::Entry> time_nodes(Executor& executor, std::span<const ConstTensorView> inputs,
                                        int runs) {
  Discard outputs;
  executor.run(inputs, outputs);
  Timeline timeline(executor.resources());
  for (int run = 0; run < runs; ++run) executor.run(inputs, outputs, &timeline);
  return timeline.entries(runs);
}

/// Ordinary numbers, in F32 or as quantized values.
Tensor filled(const Shape& shape, DataType type) {
  Tensor tensor({shape, type});
  // Small weights get the fastest integer tile.
  std::memset(tensor.data(), type == DataType::S8 ? 0x0c : 0x3c, tensor.info().bytes());
  return tensor;
}

/// The rates that a session's devices reach on the easiest work, each measured when it is first
/// needed.
class Roofline {
 public:
  explicit Roofline(const SessionResources& resources) : resources_(resources) {}

  double least_seconds(const Timeline::Entry& entry) {
    const Profile::Node& node = entry.node;
    const double moving = static_cast<double>(node.bytes) / bandwidth(node.device, node.bytes);
    if (node.flops == 0) return moving;
    return std::max(moving, node.flops / peak(node.device, entry.is_integer));
  }

 private:
  /// The node `name`(input, weights) on one device, without its uploads and downloads.
  Profile::Node time_alone(Device device, std::string_view name, const Tensor& input,
                           const std::optional<Tensor>& weights = {}) const {
    graph::Builder builder;
    ops::ValueList operands{builder.add_input({input.type(), input.shape()})};
    if (weights) operands.push_back(builder.add_constant(*weights));
    builder.add_output(ops::call(name, operands));
    const graph::Graph graph = graph::optimise(std::move(builder).finish());

    cpu::WeightCache cpu_weights;
    gles::WeightCache gpu_weights;
    SessionResources resources{{resources_.cpu.isa, resources_.cpu.scheduler, cpu_weights}};
    resources.cpu.precision = resources_.cpu.precision;
    if (device == Device::Gles)
      resources.gles.emplace(gles::GpuResources{resources_.gles->context, gpu_weights});
    Executor executor(graph, resources);
    const std::array<ConstTensorView, 1> inputs{input};
    std::vector entries = time_nodes(executor, inputs, 5);
    std::erase_if(entries, [](const Timeline::Entry& entry) {
      return entry.node.kernel == "Upload" || entry.node.kernel == "Download";
    });
    return std::ranges::max(entries, {}, [](const auto& entry) { return entry.node.seconds; }).node;
  }

  /// The best of ever larger GEMMs, until one takes a few milliseconds.
  double peak(Device device, bool is_integer) {
    const auto [found, is_new] = peaks_.try_emplace({device, is_integer});
    double seconds = 0;
    for (Index side = 64; is_new && side <= 4096 && seconds < 2e-3; side *= 2) {
      using enum DataType;
      const Profile::Node product = time_alone(device, is_integer ? "MatMulInteger" : "MatMul",
                                               filled({3 * side / 2, side}, is_integer ? U8 : F32),
                                               filled({side, side}, is_integer ? S8 : F32));
      seconds = product.seconds;
      found->second = std::max(found->second, product.flops / seconds);
    }
    return found->second;
  }

  /// It depends on which cache holds the data, so there is one for each power of two.
  double bandwidth(Device device, Index bytes) {
    const auto size =
        std::bit_floor(static_cast<std::size_t>(std::clamp<Index>(bytes, 1 << 14, 1 << 26)));
    const auto [found, is_new] = bandwidths_.try_emplace({device, size});
    if (is_new) {
      const Shape half{static_cast<Index>(size / 2 / sizeof(float))};
      const Profile::Node pass = time_alone(device, "Neg", filled(half, DataType::F32));
      found->second = static_cast<double>(pass.bytes) / pass.seconds;
    }
    return found->second;
  }

  const SessionResources& resources_;
  std::map<std::pair<Device, bool>, double> peaks_;
  std::map<std::pair<Device, std::size_t>, double> bandwidths_;
};

}  // namespace

Profile profile(Executor& executor, std::span<const ConstTensorView> inputs, int runs) {
  require(runs > 0, "a profile needs at least one run, not {}", runs);
  const std::vector entries = time_nodes(executor, inputs, runs);
  // The roofline's tensors are not the model's.
  const MemoryBudget::Scope own_budget;
  Roofline roofline(executor.resources());
  Profile result;
  for (const Timeline::Entry& entry : entries) {
    Profile::Node& node = result.nodes.emplace_back(entry.node);
    // A node that beats the plain work shows that the device can do that much.
    if (node.seconds > 0)
      node.roofline_share = std::min(roofline.least_seconds(entry) / node.seconds, 1.0);
  }
  return result;
}

}  // namespace muntin::runtime
