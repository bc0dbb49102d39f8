#include "import/tflite/import.hpp"

#include <unordered_set>

#include "import/bounds.hpp"
#include "import/chosen_outputs.hpp"
#include "import/tflite/extent.hpp"
#include "import/tflite/node.hpp"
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
  check_extent(model, bytes.size());
  return model;
}

/// An operator's name, and how to import it; null if it is not supported.
struct Kind {
  std::string name;
  ValueList (*import)(const Node&) = nullptr;
  Scaling scaling = Scaling::Separate;
};

Kind kind_of(const file::Code& code) {
  const auto builtin = std::max(code.builtin(), static_cast<file::Builtin>(code.narrow()));
  if (builtin == file::Builtin::CUSTOM) {
    const std::string name = flatbuffers::GetString(code.custom());
    return {name, name == detection_name ? import_detection : nullptr};
  }
  Kind kind{file::EnumNameBuiltin(builtin)};
  if (kind.name.empty()) kind.name = text("builtin {}", static_cast<int>(builtin));
  for (const std::span rows : {elementwise_rows(), gemm_rows(), layer_rows(), movement_rows()}) {
    const auto row = std::ranges::find(rows, builtin, &Row::code);
    if (row != rows.end()) return {kind.name, row->import, row->scaling};
  }
  return kind;
}

class Importer {
 public:
  Importer(const FileBytes& file, const file::Model& model)
      : graph_(*model.graphs()->Get(0)), tensors_(file, model, builder_) {
    for (const auto* code : list_of<const file::Code*>(model.codes()))
      kinds_.push_back(kind_of(*code));
  }

  graph::Network run(const std::vector<std::string>& outputs) && {
    const auto operators = list_of<const file::Operator*>(graph_.operators());
    OperatorCounts unsupported;
    for (const file::Operator* op : operators) {
      ++network_.summary.operators[kind(*op).name];
      if (kind(*op).import == nullptr) ++unsupported[kind(*op).name];
    }
    refuse_any(unsupported);

    for (const int index : list_of<int>(graph_.inputs())) {
      const TensorSpec& spec = network_.inputs.emplace_back(tensors_.spec(index));
      tensors_.define(index, builder_.add_input({storage_type(spec.type), spec.shape}));
    }
    for (const file::Operator* op : operators) add_node(*op);
    check_outputs(outputs, tensors_.indices());
    for (const std::string& name : outputs) add_output(tensors_.indices().at(name));
    if (outputs.empty()) {
      for (const int index : list_of<int>(graph_.outputs())) add_output(index);
    }
    require(!network_.outputs.empty(), "the model has no outputs");
    network_.summary.format = "TFLite";
    network_.summary.weight_bytes = tensors_.weight_bytes();
    network_.graph = std::move(builder_).finish();
    return std::move(network_);
  }

 private:
  const Kind& kind(const file::Operator& op) const {
    require(op.code() < kinds_.size(), "there is no operator code {} among {}", op.code(),
            kinds_.size());
    return kinds_[op.code()];
  }

  void add_node(const file::Operator& op) {
    const Node node(tensors_, op, kind(op).scaling);
    require(!node.outputs().empty(), "a {} has no outputs", kind(op).name);
    const std::string& name = tensors_.name(node.outputs()[0]);
    const graph::Origin origin = origin_of(kind(op).name, name);
    builder_.set_origin(origin);
    graph::at_node(origin, [&] {
      node.define_results(kind(op).import(node));
      check_tensor_count(builder_);
    });
    network_.summary.nodes.push_back(
        {name, origin.type, names_of(node.inputs()), names_of(node.outputs())});
  }

  std::vector<std::string> names_of(const std::vector<int>& indices) const {
    std::vector<std::string> names;
    for (const int index : indices) {
      if (index != -1) names.push_back(tensors_.name(index));
    }
    return names;
  }

  void add_output(int index) {
    TensorSpec spec = tensors_.spec(index);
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

  const file::Graph& graph_;
  graph::Builder builder_;
  Tensors tensors_;
  std::vector<Kind> kinds_;
  std::unordered_set<std::string> output_names_;
  graph::Network network_;
};

}  // namespace

bool is_model(std::span<const std::byte> bytes) {
  return bytes.size() >= 8 && file::ModelBufferHasIdentifier(bytes.data());
}

graph::Network import_model(const FileBytes& file, const LoadOptions& options) {
  return Importer(file, verified(file.bytes())).run(options.outputs);
}

}  // namespace muntin::tflite
