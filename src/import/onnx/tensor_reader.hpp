#pragma once

#include <filesystem>

#include "import/onnx/messages.hpp"
#include "muntin/model.hpp"
#include "platform/model_files.hpp"

namespace muntin::onnx {

/// The type that ONNX's `TensorProto.DataType` number stands for. Throws Unsupported, by name.
DataType data_type(Index number);

/// Turns tensor messages into tensors that, where they can, stay in the file that holds them.
class TensorReader {
 public:
  /// `files.main` holds the messages, and `path` is its path, or empty. The files of external data
  /// are added as they are needed.
  TensorReader(ModelFiles& files, std::filesystem::path path, const LoadOptions& options);

  Tensor read(const TensorMessage& message);
  /// A dense copy.
  Tensor read(const SparseMessage& message);

 private:
  Tensor read_external(const TensorMessage::External& external, const TensorInfo& info);
  const FileBytes& data_file(std::string_view location);
  std::filesystem::path resolve(std::string_view location) const;

  ModelFiles& files_;
  std::filesystem::path path_;
  const LoadOptions& options_;
};

}  // namespace muntin::onnx
