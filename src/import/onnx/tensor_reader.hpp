#pragma once

#include <filesystem>
#include <map>

#include "import/onnx/messages.hpp"
#include "muntin/model.hpp"
#include "platform/file_bytes.hpp"

namespace muntin::onnx {

/// The type that ONNX's `TensorProto.DataType` number stands for. Throws Unsupported, by name.
DataType data_type(Index number);

/// Turns tensor messages into tensors that, where they can, stay in the file that holds them.
class TensorReader {
 public:
  /// The first of `files` holds the messages, and external data is added to them. `path` is the
  /// first one's, or empty.
  TensorReader(std::vector<FileBytes>& files, std::filesystem::path path, LoadOptions options);

  Tensor read(const TensorMessage& message);

 private:
  Tensor read_external(const TensorMessage::External& external, const TensorInfo& info);
  std::filesystem::path resolve(std::string_view location) const;

  std::vector<FileBytes>& files_;
  std::filesystem::path path_;
  LoadOptions options_;
  std::map<std::string_view, FileBytes> side_files_;
};

}  // namespace muntin::onnx
