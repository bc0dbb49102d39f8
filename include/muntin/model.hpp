#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "muntin/tensor.hpp"

namespace muntin {

/// An input or output of a model.
struct TensorSpec {
  std::string name;
  DataType type = DataType::Unknown;
  /// May hold `Shape::dynamic`. Unset if not even the rank is known.
  std::optional<Shape> shape{};
  Quantization quantization{};
};

/// How `Model::load` reads a model.
struct LoadOptions {
  /// Read files into memory rather than map them, so that they may change or vanish afterwards.
  bool copy = false;
  /// The folder that holds external weights. By default the model file's; for a model in memory,
  /// none.
  std::filesystem::path data_folder{};
};

/// What a model's file holds, before any optimisation.
struct ModelSummary {
  /// Such as "ONNX, opset 17".
  std::string format;
  /// How often each operator occurs.
  std::map<std::string, Index> operators;
  Index weight_bytes = 0;
};

/// A network and its weights: immutable, cheap to copy and safe to share between threads. Its
/// sessions keep it alive and share its packed weights.
class Model {
 public:
  /// Loads an ONNX or TFLite file, told apart by their contents. Unless `options.copy` is set, the
  /// file is mapped, and must not change while the model lives. Throws one error that lists every
  /// unsupported operator.
  static Model load(const std::filesystem::path& path, const LoadOptions& options = {});
  /// Loads a copy of a file's bytes.
  static Model load(std::span<const std::byte> bytes, const LoadOptions& options = {});

  const std::vector<TensorSpec>& inputs() const;
  /// Unless the inputs' shapes are static, sizes here are what the file declares, and unchecked.
  const std::vector<TensorSpec>& outputs() const;
  const ModelSummary& summary() const;

  /// @cond
  class State;
  explicit Model(std::shared_ptr<State> state) : state_(std::move(state)) {}
  /// @endcond

 private:
  friend class Session;
  std::shared_ptr<State> state_;
};

}  // namespace muntin
