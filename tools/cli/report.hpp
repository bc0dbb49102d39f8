#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "elements.hpp"
#include "inputs.hpp"
#include "labels.hpp"
#include "muntin/session.hpp"
#include "slow_nodes.hpp"

namespace muntin::cli {

struct RunReport {
  struct Output {
    std::string name;
    TensorInfo info;
    Statistics statistics;
    std::optional<std::string> file;  ///< Where --out wrote it.
    std::vector<Ranking> rankings;    ///< With --labels, one for each item of the batch.
  };

  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

/// Times are in milliseconds.
struct BenchReport {
  std::vector<Input> inputs;
  Device device = Device::Cpu;
  std::optional<std::string> renderer;
  Isa isa = Isa::Portable;
  Precision precision = Precision::F32;
  int threads = 0;
  Index arena_bytes = 0;

  double load = 0;
  double prepare = 0;  ///< Opening the device, packing the weights and planning memory.
  double first_run = 0;
  Index runs = 0;
  double fastest = 0;
  double median = 0;
  double percentile_90 = 0;
  double slowest = 0;
  std::vector<SlowNode> slow_nodes;
};

/// What `bench` finds for a decoder. Times are in milliseconds, and rates are medians in tokens a
/// second.
struct DecoderReport {
  Isa isa = Isa::Portable;
  Precision precision = Precision::F32;
  int threads = 0;
  double load = 0;
  double prepare = 0;  ///< The first two tokens, for which it packs the weights and plans.
  Index runs = 0;
  Index prompt = 0;
  Index new_tokens = 0;
  double prompt_rate = 0;
  double new_token_rate = 0;
};

struct ProfileReport {
  /// The nodes that one operator leads.
  struct Sum {
    std::string name;
    Index nodes = 0;
    double seconds = 0;
  };

  std::vector<Input> inputs;
  /// Both are slowest first.
  std::vector<Profile::Node> nodes;
  std::vector<Sum> operators{};
  bool lists_all = false;
};

struct VerifyReport {
  /// How far a tensor is from the reference's: the relative L2 error, or infinity.
  struct Difference {
    std::string tensor;
    double error = 0;
  };

  struct Culprit {
    ModelSummary::Node node;
    Difference difference;
    /// Whether it differs only when it is fused with the nodes before it.
    bool needs_fusion = false;
  };

  struct Loss {
    ModelSummary::Node node;
    double added;
    double error;
  };

  bool agrees() const { return !culprit; }

  std::vector<Input> inputs;
  Device device = Device::Cpu;
  std::optional<std::string> renderer;
  Isa isa = Isa::Portable;
  Precision precision = Precision::F32;
  double tolerance = 0;
  /// How many were compared.
  Index tensors = 0;
  std::vector<Difference> outputs;
  /// The first node that differs.
  std::optional<Culprit> culprit;
  /// At a lower precision: the nodes that add most to the error of their inputs, worst first.
  std::vector<Loss> losses{};
};

struct InspectReport {
  ModelSummary summary;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::optional<std::string> renderer;
  std::optional<Plan> plan;
  bool lists_nodes = false;
  /// If the shapes are known.
  std::vector<SlowNode> slow_nodes{};
  /// For a model that cannot run: why, and what is wrong with nodes, by their positions.
  std::optional<std::string> refusal{};
  std::map<std::size_t, std::string> faults{};
};

struct InfoReport {
  std::string version;
  CpuInfo cpu;
  std::vector<std::string> devices;
  std::vector<std::string> isas;
  Isa default_isa = Isa::Portable;
  int default_threads = 0;
  std::vector<gles::Adapter> adapters;
  std::optional<std::string> gles_error;  ///< Why there is no adapter.
};

/// What a command found, apart from how it is printed.
using Report = std::variant<RunReport, BenchReport, DecoderReport, ProfileReport, VerifyReport,
                            InspectReport, InfoReport>;

std::string to_text(const Report& report);
/// One JSON object, on one line.
std::string to_json_text(const Report& report);
/// The line for one picture of a folder: what the run gave, or why it failed.
std::string to_json_line(const std::string& file,
                         const std::variant<RunReport, std::string>& result);
/// The nodes, end to end, in the JSON of Chrome's traces, which Perfetto opens.
std::string to_trace(const std::vector<Profile::Node>& nodes);

}  // namespace muntin::cli
