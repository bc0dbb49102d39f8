#include "import/tflite/import.hpp"

#include <unordered_set>

#include "core/limits.hpp"
#include "import/chosen_outputs.hpp"
#include "import/tflite/subgraph.hpp"
#include "import/unsupported.hpp"

namespace muntin::tflite {
namespace {

const file::Model& verified(std::span<const std::byte> bytes) {
  // Beyond this size, a file holds only weights.
  const std::size_t size = std::min<std::size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  // It visits a shared table at each use. One table a byte is room enough, and keeps that linear.
  constexpr int deepest = 64;
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), size, deepest,
                                 static_cast<flatbuffers::uoffset_t>(size));
  require(file::VerifyModelBuffer(verifier), "the TFLite file is truncated or corrupt");
  const file::Model& model = *file::GetModel(bytes.data());
  require(model.graphs() != nullptr && model.graphs()->size() > 0, "the model holds no graph");
  if (model.version() != 3) {
    fail(ErrorCode::Unsupported, "the TFLite schema's version is {}, not 3", model.version());
  }
  return model;
}

std::vector<std::string> signature_keys(Context& context) {
  std::vector<std::string> keys;
  for (const auto* signature : list_of<const file::Signature*>(context.model.signatures())) {
    context.expansion.add(keys.emplace_back(flatbuffers::GetString(signature->key())).size());
  }
  return keys;
}

/// Null for no key.
const file::Signature* find_signature(Context& context, const std::string& key) {
  if (key.empty()) return nullptr;
  const std::vector keys = signature_keys(context);
  const auto found = std::ranges::find(keys, key);
  if (found != keys.end()) return context.model.signatures()->Get(found - keys.begin());
  throw WrongOptions(text("the model has no signature \"{}\"; its signatures are: {}", key,
                          keys.empty() ? "none" : join(keys)));
}

/// The subgraphs that a node calls.
std::vector<Index> callees_of(const file::Operator& op) {
  if (const file::Composite* composite = op.more_options_as_Composite())
    return {composite->graph()};
  if (const file::Graphs* once = op.options_as_CallOnce()) return {once->first()};
  const file::Graphs* two =
      op.options_as_If() != nullptr ? op.options_as_If() : op.options_as_While();
  return two != nullptr ? std::vector<Index>{two->first(), two->second()} : std::vector<Index>();
}

class Importer {
 public:
  Importer(const FileBytes& bytes, const file::Model& model, const LoadOptions& options)
      : context_(bytes, model, builder_),
        signature_(find_signature(context_, options.signature)),
        main_(context_, signature_ != nullptr ? signature_->graph() : 0, builder_),
        tensors_(main_.tensors()),
        operators_(list_of<const file::Operator*>(main_.graph().operators())) {}

  graph::Network run(const std::vector<std::string>& outputs) && {
    describe_nodes();
    try {
      check_support();
      add_inputs();
      add_nodes();
    } catch (const Error& error) {
      if (faults_.empty()) throw;
      throw RefusedModel(
          error, {declared_specs(main_.graph().inputs()), declared_specs(main_.graph().outputs()),
                  network_.summary, faults_});
    }
    add_outputs(outputs);
    context_.variables.finish();
    network_.summary.weight_bytes = tensors_.weight_bytes() + context_.weight_bytes;
    builder_.complete(network_);
    return std::move(network_);
  }

 private:
  using AliasList = const flatbuffers::Vector<flatbuffers::Offset<file::Alias>>*;

  std::vector<std::string> names_of(const std::vector<int>& indices) const {
    std::vector<std::string> names;
    for (const int index : indices) {
      if (index != -1) names.push_back(tensors_.name(index));
    }
    return names;
  }

  void describe_nodes() {
    network_.summary.format = "TFLite";
    network_.summary.signatures = signature_keys(context_);
    for (const file::Operator* op : operators_) {
      const std::vector outputs = names_of(list_of<int>(op->outputs()));
      network_.summary.nodes.push_back({outputs.empty() ? "" : outputs[0], context_.kind(*op).name,
                                        names_of(list_of<int>(op->inputs())), outputs});
    }
  }

  /// Only the names of those that Muntin has no such tensors for.
  std::vector<TensorSpec> declared_specs(const flatbuffers::Vector<int>* indices) const {
    std::vector<TensorSpec> specs;
    for (const int index : list_of<int>(indices)) {
      TensorSpec& spec = specs.emplace_back(TensorSpec{tensors_.name(index)});
      std::ignore = status_of([&] { spec = tensors_.spec(index); });
    }
    return specs;
  }

  /// Counts the operators, in each subgraph that is reached once.
  void check_support() {
    OperatorCounts unsupported;
    std::unordered_set<Index> reached;
    for (std::size_t node = 0; node < operators_.size(); ++node) {
      for (std::vector pending{operators_[node]}; !pending.empty();) {
        const file::Operator& op = *pending.back();
        pending.pop_back();
        const Kind& kind = context_.kind(op);
        context_.expansion.add(kind.name.size());
        ++network_.summary.operators[kind.name];
        if (kind.row.import == nullptr) {
          ++unsupported[kind.name];
          faults_.emplace(node, text("{} is not supported", kind.name));
        }
        for (const Index callee : callees_of(op)) {
          if (!reached.insert(callee).second) continue;
          std::ranges::copy(list_of<const file::Operator*>(context_.graph(callee).operators()),
                            std::back_inserter(pending));
        }
      }
    }
    refuse_any(unsupported);
  }

  std::vector<std::pair<int, std::string>> read_aliases(AliasList list) {
    std::vector<std::pair<int, std::string>> aliases;
    for (const auto* alias : list_of<const file::Alias*>(list)) {
      aliases.emplace_back(alias->tensor(), flatbuffers::GetString(alias->name()));
      context_.expansion.add(aliases.back().second.size());
      check_limit(std::ssize(aliases), max_operands, "names in a signature");
    }
    return aliases;
  }

  void add_inputs() {
    const std::vector list = read_aliases(signature_ != nullptr ? signature_->inputs() : nullptr);
    const std::map aliases(list.begin(), list.end());
    for (const int index : list_of<int>(main_.graph().inputs())) {
      TensorSpec& spec = network_.inputs.emplace_back(tensors_.spec(index));
      if (aliases.contains(index)) spec.name = aliases.at(index);
      tensors_.define(index, {builder_.add_input({storage_type(spec.type), spec.shape})});
    }
  }

  void add_nodes() {
    for (std::size_t node = 0; node < operators_.size(); ++node) {
      try {
        main_.add_node(*operators_[node]);
      } catch (const Error& error) {
        faults_.emplace(node, error.what());
        throw;
      }
    }
  }

  void add_outputs(const std::vector<std::string>& chosen) {
    check_outputs(chosen, tensors_.indices());
    for (const std::string& name : chosen) add_output(tensors_.indices().at(name), name);
    if (chosen.empty() && signature_ != nullptr) {
      for (const auto& [index, name] : read_aliases(signature_->outputs())) add_output(index, name);
    } else if (chosen.empty()) {
      for (const int index : list_of<int>(main_.graph().outputs()))
        add_output(index, tensors_.name(index));
    }
    require(!network_.outputs.empty(), "the model has no outputs");
  }

  void add_output(int index, const std::string& name) {
    TensorSpec spec = tensors_.spec(index);
    spec.name = name;
    const Value value = tensors_.stored(index);
    builder_.add_output(value);
    // What was inferred is certain; what the file declares only fills in.
    const ops::PartialInfo inferred = value.partial_info();
    if (inferred.type != storage_type(spec.type)) spec = {spec.name, inferred.type, spec.shape};
    // A shape that is left out looks like a scalar's.
    const int rank = spec.shape->rank();
    if (inferred.is_static() || rank == 0 || inferred.rank().value_or(rank) != rank) {
      spec.shape = inferred.shape;
    }
    // The format lets a tensor be listed twice, and a session does not.
    while (!output_names_.insert(spec.name).second)
      spec.name += text("_{}", network_.outputs.size());
    network_.outputs.push_back(std::move(spec));
  }

  graph::Builder builder_;
  Context context_;
  const file::Signature* signature_;
  Subgraph main_;
  Tensors& tensors_;
  std::vector<const file::Operator*> operators_;
  std::map<std::size_t, std::string> faults_;
  std::unordered_set<std::string> output_names_;
  graph::Network network_;
};

}  // namespace

graph::Network import_model(const FileBytes& file, const LoadOptions& options) {
  return Importer(file, verified(file.bytes()), options).run(options.outputs);
}

}  // namespace muntin::tflite
