#pragma once

#include <filesystem>

#include "import/onnx/messages.hpp"
#include "muntin/model.hpp"
#include "platform/model_files.hpp"

namespace muntin::onnx {

/// The type that ONNX's `TensorProto.DataType` number stands for. Throws Unsupported, by name.
DataType data_type(Index number);

/// A constant of a 4-bit type. Only the operators that dequantize can read it.
struct Nibbles {
  /// A matrix of one row: S8 for int4, and U8 for uint4.
  Tensor bytes;
  Shape shape;
};

/// Turns tensor messages into tensors that, where they can, stay in the file that holds them.
class TensorReader {
 public:
  /// `files.main` holds the messages, and `path` is its path, or empty. The files of external data
  /// are added as they are needed.
  TensorReader(ModelFiles& files, std::filesystem::path path, const LoadOptions& options);

  Tensor read(const TensorMessage& message);
  /// Unset unless it has a 4-bit type.
  std::optional<Nibbles> read_nibbles(const TensorMessage& message);
  /// A dense copy.
  Tensor read(const SparseMessage& message);

 private:
  Tensor read_as(const TensorMessage& message, const TensorInfo& info);
  Tensor read_external(const TensorMessage::External& external, const TensorInfo& info);
  const FileBytes& data_file(std::string_view location);
  std::filesystem::path resolve(std::string_view location) const;

  ModelFiles& files_;
  std::filesystem::path path_;
  const LoadOptions& options_;
};

}  // namespace muntin::onnx
