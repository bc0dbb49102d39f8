#include "import/tflite/subgraph.hpp"

#include "core/limits.hpp"
#include "import/tflite/extent.hpp"

namespace muntin::tflite {
namespace {

Kind kind_of(const file::Code& code) {
  const auto builtin = std::max(code.builtin(), static_cast<file::Builtin>(code.narrow()));
  if (builtin == file::Builtin::CUSTOM) {
    const std::string name = flatbuffers::GetString(code.custom());
    return {name,
            {builtin, name == "TFLite_Detection_PostProcess" ? import_detection
                      : name == "Convolution2DTransposeBias" ? import_biased_transpose_conv
                                                             : nullptr}};
  }
  Kind kind{file::EnumNameBuiltin(builtin)};
  if (kind.name.empty()) kind.name = text("builtin {}", static_cast<int>(builtin));
  for (const auto family : {control_flow_rows, elementwise_rows, gemm_rows, indexing_rows,
                            layer_rows, movement_rows, recurrent_rows, signal_rows}) {
    const auto row = std::ranges::find(family(), builtin, &Row::code);
    if (row != family().end()) return {kind.name, *row, family == movement_rows};
  }
  return kind;
}

const file::Graph& checked_graph(Context& context, Index number) {
  check_extent(context.model, context.graph(number), context.expansion);
  return context.graph(number);
}

}  // namespace

Context::Context(const FileBytes& bytes, const file::Model& model, graph::Builder& builder)
    : bytes(bytes), model(model), expansion(bytes.bytes().size()), variables(builder) {
  for (const auto* code : list_of<const file::Code*>(model.codes())) {
    expansion.add(code->custom() != nullptr ? code->custom()->size() : 0);
    kinds.push_back(kind_of(*code));
  }
}

const file::Graph& Context::graph(Index number) const {
  require(number >= 0 && number < model.graphs()->size(), "there is no subgraph {} among {}",
          number, model.graphs()->size());
  return *model.graphs()->Get(number);
}

const Kind& Context::kind(const file::Operator& op) const {
  require(op.code() < kinds.size(), "there is no operator code {} among {}", op.code(),
          kinds.size());
  return kinds[op.code()];
}

Subgraph::Subgraph(Context& context, Index number, graph::Builder& builder, const Subgraph* caller)
    : context_(context),
      graph_(checked_graph(context, number)),
      builder_(builder),
      tensors_(context.bytes, context.model, graph_, builder),
      caller_(caller) {
  for (int depth = 1; caller != nullptr; caller = caller->caller_, ++depth) {
    if (&caller->graph_ == &graph_)
      fail(ErrorCode::InvalidModel, "subgraph {} calls itself", number);
    check_limit(depth, max_nesting, "levels of nested subgraphs");
  }
}

void Subgraph::add_node(const file::Operator& op) {
  const Kind& kind = context_.kind(op);
  Node node(*this, op, kind.row.scaling);
  const bool has_outputs = !node.outputs().empty();
  require(has_outputs || std::ranges::count(control_flow_rows(), kind.row.code, &Row::code) > 0,
          "a {} has no outputs", kind.name);
  const graph::Origin origin =
      origin_of(kind.name, has_outputs ? tensors_.name(node.outputs()[0]) : "");
  builder_.set_origin(origin);
  graph::at_node(origin, [&] {
    if (kind.row.import == nullptr) fail(ErrorCode::Unsupported, "it is not supported");
    if (kind.moves_elements) node.take_part(&Contents::value);
    ValueList results = kind.row.import(node);
    if (kind.moves_elements && tensors_.is_complex(node.outputs()[0])) {
      node.take_part(&Contents::imaginary);
      std::ranges::copy(kind.row.import(node), std::back_inserter(results));
    }
    if (!results.empty()) node.define_results(results);
    check_tensor_count(builder_);
  });
}

std::vector<Contents> Subgraph::call(Index number, graph::Builder& builder,
                                     std::span<const Contents> inputs) const {
  const graph::OriginPtr caller = builder.origin();
  Subgraph callee(context_, number, builder, this);
  const auto parameters = list_of<int>(callee.graph_.inputs());
  require(parameters.size() == inputs.size(), "subgraph {} takes {} inputs, not {}", number,
          parameters.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) callee.tensors_.define(parameters[i], inputs[i]);
  for (const auto* op : list_of<const file::Operator*>(callee.graph_.operators()))
    callee.add_node(*op);
  std::vector<Contents> outputs;
  for (const int index : list_of<int>(callee.graph_.outputs())) {
    outputs.push_back(callee.tensors_.contents(index));
  }
  context_.weight_bytes += callee.tensors_.weight_bytes();
  builder.set_origin(caller);
  return outputs;
}

}  // namespace muntin::tflite
