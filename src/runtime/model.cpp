#include "import/chosen_outputs.hpp"
#include "import/import.hpp"
#include "runtime/model_state.hpp"

namespace muntin {
namespace {

/// Runs `action`, in which whatever breaks an operator's rules is the file.
template <class Action>
auto blaming_file(const std::filesystem::path& path, const Action& action) {
  try {
    return action();
  } catch (const WrongOutputs&) {
    throw;
  } catch (const Error& error) {
    const bool is_the_files = error.code() == ErrorCode::InvalidArgument;
    throw Error(is_the_files ? ErrorCode::InvalidModel : error.code(),
                path.empty() ? error.what() : text("{}: {}", path.string(), error.what()));
  }
}

/// `State` is the model's, and `open()` gives its main file.
template <class State, class Open>
std::shared_ptr<State> load_state(const Open& open, const std::filesystem::path& path,
                                  const LoadOptions& options) {
  return with_memory_errors([&] {
    const CallScope call(std::make_shared<MemoryBudget>(options.memory_limit));
    ModelFiles files{open()};
    auto state = blaming_file(path, [&] {
      graph::Network network = import_model(files, path, options);
      return std::make_shared<State>(std::move(network), files);
    });
    files.main.release(files.main.bytes());
    for (const auto& [name, file] : files.data) file.release(file.bytes());
    return state;
  });
}

}  // namespace

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  return Model(
      load_state<State>([&] { return FileBytes::open(path, options.copy); }, path, options));
}

Model Model::load(std::span<const std::byte> bytes, const LoadOptions& options) {
  return Model(load_state<State>([&] { return FileBytes::copy_of(bytes); }, {}, options));
}

const std::vector<TensorSpec>& Model::inputs() const { return state_->network.inputs; }
const std::vector<TensorSpec>& Model::outputs() const { return state_->network.outputs; }
const ModelSummary& Model::summary() const { return state_->network.summary; }
std::span<const std::byte> Model::bytes() const { return state_->files.main.bytes(); }

DataFiles Model::data_files() const {
  DataFiles files;
  for (const auto& [name, file] : state_->files.data) files.emplace(name, file.bytes());
  return files;
}

}  // namespace muntin
