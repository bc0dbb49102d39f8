#include "core/paths.hpp"
#include "core/source_digest.hpp"
#include "import/chosen_outputs.hpp"
#include "import/import.hpp"
#include "muntin/cpu_info.hpp"
#include "ops/block_matmul.hpp"
#include "runtime/decoding/signature.hpp"
#include "runtime/model_state.hpp"

namespace muntin {
namespace {

/// Runs `action`, in which whatever breaks an operator's rules is the file.
template <class Action>
auto blaming_file(const std::filesystem::path& path, const Action& action) {
  try {
    return action();
  } catch (const WrongOptions&) {
    throw;
  } catch (const Error& error) {
    const bool is_the_files = error.code() == ErrorCode::InvalidArgument;
    const Error blamed(is_the_files ? ErrorCode::InvalidModel : error.code(),
                       path.empty() ? error.what() : text("{}: {}", to_utf8(path), error.what()));
    const auto* refusal = dynamic_cast<const RefusedModel*>(&error);
    if (refusal != nullptr) throw RefusedModel(blamed, refusal->contents());
    throw Error(blamed);
  }
}

/// Its scope names all that the graphs and their constants depend on. Each key names its kernel.
TensorFolder folder_for(const ModelFiles& files, const LoadOptions& options) {
  if (options.cache_folder.empty()) return {};
  const std::filesystem::path place = std::filesystem::absolute(options.cache_folder);
  std::string scope = text("Muntin {}", source_digest());
  const TensorFolder digests(place, scope);
  scope += text("\n{} on {}\n{}", default_isa(), join(CpuInfo::host().features),
                digests.digest_of(files.main));
  for (const auto& [name, file] : files.data)
    scope += text("\n{}: {}", name, digests.digest_of(file));
  const std::string chosen = join(options.outputs, "\n");
  return {place, text("{}\n{}\n{:x}", scope, options.signature, std::hash<std::string>()(chosen))};
}

/// Begins the keys of a graph's weights.
std::string name_of(const graph::Target& target) {
  return text("optimised{}{} ", target.keeps_weights_packed ? "" : ", unpacked",
              target.int8 == graph::Target::Int8::No ? "" : ", int8");
}

/// `State` is the model's, and `open()` gives its main file.
template <class State, class Open>
std::shared_ptr<State> load_state(const Open& open, const std::filesystem::path& path,
                                  const LoadOptions& options) {
  return with_memory_errors([&] {
    const CallScope call(std::make_shared<runtime::ModelBudget>(options.memory_limit));
    ModelFiles files{open()};
    auto state = blaming_file(path, [&] {
      graph::Network network = import_model(files, path, options);
      return std::make_shared<State>(std::move(network), files, options.outputs,
                                     folder_for(files, options));
    });
    files.main.release(files.main.bytes());
    for (const auto& [name, file] : files.data) file.release(file.bytes());
    return state;
  });
}

}  // namespace

std::shared_ptr<Model::State> Model::State::with_inputs(const std::set<std::string>& names) const {
  ModelFiles sources = files;
  graph::Network changed = import_model(sources, {}, {.outputs = chosen_outputs_}, names);
  return std::make_shared<State>(std::move(changed), sources);
}

Model::State::Variant Model::State::optimised_for(const SessionOptions& options) {
  using Int8 = graph::Target::Int8;
  graph::Target target;
  if (options.precision == Precision::Int8) {
    const bool is_decoder =
        runtime::DecoderSignature(network).find(runtime::DecoderSignature::Role::Past).has_value();
    target.int8 = is_decoder ? Int8::ByBlock : Int8::ByRow;
  }
  const auto turn = optimising_.lock();
  const auto is_packed = [](const graph::Node& node) {
    return node.op->as<ops::BlockMatMul>() != nullptr;
  };
  target.keeps_weights_packed =
      options.device == Device::Cpu || std::ranges::none_of(optimised_.at({}).nodes, is_packed);
  if (!optimised_.contains(target)) {
    graph::Graph graph = optimise(target);
    const auto guard = hold_off_forks();
    optimised_.emplace(target, std::move(graph));
  }
  return {optimised_.at(target), name_of(target)};
}

graph::Graph Model::State::optimise(const graph::Target& target) const {
  const graph::StoredFolding stored([&](const std::string& key, const auto& make) {
    return folder_.get(name_of(target) + key, make);
  });
  return graph::optimise(network.graph, target);
}

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  return Model(
      load_state<State>([&] { return FileBytes::open(path, options.copy); }, path, options));
}

Model Model::load(std::span<const std::byte> bytes, const LoadOptions& options) {
  return Model(load_state<State>(
      [&] { return options.borrow ? FileBytes::borrow(bytes) : FileBytes::copy_of(bytes); }, {},
      options));
}

const std::vector<TensorSpec>& Model::inputs() const { return state_->network.inputs; }
const std::vector<TensorSpec>& Model::optional_inputs() const {
  return state_->network.optional_inputs;
}
const std::vector<TensorSpec>& Model::outputs() const { return state_->network.outputs; }
const ModelSummary& Model::summary() const { return state_->network.summary; }
std::span<const std::byte> Model::bytes() const { return state_->files.main.bytes(); }

DataFiles Model::data_files() const {
  DataFiles files;
  for (const auto& [name, file] : state_->files.data) files.emplace(name, file.bytes());
  return files;
}

}  // namespace muntin
