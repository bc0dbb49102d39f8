#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "muntin/export.hpp"
#include "muntin/status.hpp"
#include "muntin/tensor.hpp"

namespace muntin {

/// An input or output of a model.
struct TensorSpec {
  std::string name;
  DataType type = DataType::Unknown;
  /// May hold `Shape::dynamic`. Unset if not even the rank is known.
  std::optional<Shape> shape{};
  Quantization quantization{};
  /// What an ONNX file calls each size, such as "batch", or "". Empty if it names none.
  std::vector<std::string> size_names{};
};

/// The contents of the files that hold a model's external weights, by the names that it uses.
using DataFiles = std::map<std::string, std::span<const std::byte>>;

/// How `Model::load` reads a model.
struct LoadOptions {
  /// Read files into memory rather than map them, so that they may change or vanish afterwards.
  bool copy = false;
  /// The folder that holds external weights. By default the model file's; for a model in memory,
  /// none.
  std::filesystem::path data_folder{};
  /// External weights that are in memory, and are copied. They go before the folder's.
  DataFiles data_files{};
  /// The tensors to give instead of the model's own outputs: any that `ModelSummary::nodes` names.
  std::vector<std::string> outputs{};
  /// The most bytes that the model, its sessions and their results may hold in tensors at once, and
  /// so the largest tensor. Past it, a call throws OutOfMemory. By default the
  /// machine's memory, or the cgroup's limit if that is less.
  std::optional<Index> memory_limit{};
  /// Which of a TFLite file's signatures to load. Inputs and outputs then have its names for them.
  /// By default it is the first subgraph, with the names of its tensors.
  std::string signature{};
  /// Keeps packed weights there, for later loads and other processes to map. It may be deleted at
  /// any time, and one that cannot be written only costs time.
  std::filesystem::path cache_folder{};
  /// For a model in memory: use its bytes where they lie. They must not change while the model or
  /// one of its sessions lives.
  bool borrow = false;
};

/// What a model's file holds, before any optimisation.
struct ModelSummary {
  /// A node, with the names of the tensors that it reads and computes.
  struct Node {
    std::string name;
    std::string operation;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };

  /// Such as "ONNX, opset 17".
  std::string format;
  /// How often each operator occurs, in branches and functions too.
  std::map<std::string, Index> operators;
  /// Those of the file's main graph, each after the nodes that it reads. A `GraphBuilder` names no
  /// tensors, and lists none.
  std::vector<Node> nodes;
  Index weight_bytes = 0;
  /// The keys and values that an ONNX file's author put in it.
  std::map<std::string, std::string> metadata;
  /// The keys of a TFLite file's signatures.
  std::vector<std::string> signatures{};
  /// Those that an ONNX file has of "producer_name", "producer_version", "domain", "model_version",
  /// "doc_string", "graph_name" and "graph_doc_string".
  std::map<std::string, std::string> header{};
};

/// What `Model::load` throws for a file that it can read, but some of whose nodes it cannot run.
class MUNTIN_API RefusedModel : public Error {
 public:
  /// What the file declares. A type that Muntin does not have is `Unknown`.
  struct Contents {
    std::vector<TensorSpec> inputs;
    std::vector<TensorSpec> outputs;
    ModelSummary summary;
    /// Why nodes cannot run, by their positions in the summary. All with an unknown operator are
    /// here, or else the first that has another fault.
    std::map<std::size_t, std::string> faults;
  };

  RefusedModel(const Error& error, Contents contents)
      : Error(error), contents_(std::make_shared<Contents>(std::move(contents))) {}

  const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

/// A network and its weights: immutable, cheap to copy and safe to share between threads. Its
/// sessions keep it alive and share its packed weights.
class MUNTIN_API Model {
 public:
  /// Loads an ONNX or TFLite file, told apart by their contents. Unless `options.copy` is set, the
  /// file is mapped, and must not change while the model lives. Throws one error that lists every
  /// unsupported operator.
  static Model load(const std::filesystem::path& path, const LoadOptions& options = {});
  /// Loads a file's bytes, which it copies unless `options.borrow` is set.
  static Model load(std::span<const std::byte> bytes, const LoadOptions& options = {});

  // A move is a copy, so that there is no empty model.
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;

  const std::vector<TensorSpec>& inputs() const;
  /// An ONNX file's inputs that are initializers too. A run that is given some replaces those.
  const std::vector<TensorSpec>& optional_inputs() const;
  /// Unless the inputs' shapes are static, sizes here are what the file declares, and unchecked.
  const std::vector<TensorSpec>& outputs() const;
  const ModelSummary& summary() const;

  /// What it was loaded from, which is enough to load it elsewhere. Both are valid as long as the
  /// model, and empty if a `GraphBuilder` made it.
  std::span<const std::byte> bytes() const;
  DataFiles data_files() const;

 private:
  friend class Decoder;
  friend class GraphBuilder;
  friend class Session;
  class MUNTIN_HIDDEN State;

  explicit Model(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace muntin
