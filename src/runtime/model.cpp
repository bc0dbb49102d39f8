#include "import/onnx/import.hpp"
#include "import/tflite/import.hpp"
#include "runtime/model_state.hpp"

namespace muntin {
namespace {

Model load_file(const FileBytes& file, const std::filesystem::path& path,
                const LoadOptions& options) {
  try {
    return with_memory_errors([&] {
      std::vector files{file};
      graph::Network network = tflite::is_model(file.bytes())
                                   ? tflite::import_model(file)
                                   : onnx::import_model(files, path, options);
      const auto state = std::make_shared<Model::State>(std::move(network), files);
      for (const FileBytes& each : files) each.release(each.bytes());
      return Model(state);
    });
  } catch (const Error& error) {
    // Here, whatever breaks an operator's rules is the file.
    const bool is_the_files = error.code() == ErrorCode::InvalidArgument;
    throw Error(is_the_files ? ErrorCode::InvalidModel : error.code(),
                path.empty() ? error.what() : text("{}: {}", path.string(), error.what()));
  }
}

}  // namespace

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  return load_file(FileBytes::open(path, options.copy), path, options);
}

Model Model::load(std::span<const std::byte> bytes, const LoadOptions& options) {
  return load_file(FileBytes::copy_of(bytes), {}, options);
}

const std::vector<TensorSpec>& Model::inputs() const { return state_->network.inputs; }
const std::vector<TensorSpec>& Model::outputs() const { return state_->network.outputs; }
const ModelSummary& Model::summary() const { return state_->network.summary; }

}  // namespace muntin
