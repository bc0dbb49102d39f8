// The operators that call subgraphs, and those of variables.

#include <array>
#include <ranges>

#include "graph/branches.hpp"
#include "graph/loop.hpp"
#include "import/tflite/subgraph.hpp"

namespace muntin::tflite {
namespace {

using ContentsList = std::vector<Contents>;

ContentsList arguments_of(const Node& node, int first = 0) {
  ContentsList arguments;
  for (int i = first; i < std::ssize(node.inputs()); ++i) arguments.push_back(node.contents(i));
  return arguments;
}

ContentsList all_mapped(ContentsList list, const std::function<Value(Value)>& change) {
  for (Contents& contents : list) contents = contents.mapped(change);
  return list;
}

ValueList define_outputs(const Node& node, std::span<const Contents> results) {
  require(results.size() == node.outputs().size(), "it has {} outputs, but its subgraph has {}",
          node.outputs().size(), results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    node.subgraph().tensors().define(node.outputs()[i], results[i]);
  }
  return {};
}

/// A branch or a loop takes the variables as further arguments, and gives them as further results.
class WithVariables {
 public:
  explicit WithVariables(const Node& node)
      : caller_(node.subgraph()),
        variables_(caller_.context().variables),
        names_(variables_.all()) {}

  ContentsList appended(ContentsList list) const {
    for (const auto& [name, unused] : names_) list.push_back({variables_.read(name)});
    return list;
  }

  /// Assigns those at the end of the list, and returns the rest.
  ContentsList taken(ContentsList list) const {
    Variables::Values values = names_;
    for (auto& [name, value] : std::views::reverse(values)) {
      value = list.back().value;
      list.pop_back();
    }
    variables_.replace_all(values);
    return list;
  }

  ContentsList call(Index number, graph::Builder& builder, const ContentsList& inputs) const {
    return appended(caller_.call(number, builder, taken(inputs)));
  }

 private:
  const Subgraph& caller_;
  Variables& variables_;
  Variables::Values names_;
};

void require_same_kind(const Contents& a, const Contents& b) {
  require(a.variable == b.variable && !a.imaginary == !b.imaginary,
          "a tensor of its subgraphs changes between real, complex and a variable");
}

ValueList import_if(const Node& node) {
  const auto& graphs = node.options<file::Graphs>(file::Options::If);
  graph::Builder& builder = node.subgraph().builder();
  const WithVariables variables(node);
  const ContentsList inputs = variables.appended(arguments_of(node, 1));
  const std::size_t count = variables.appended(ContentsList(node.outputs().size())).size();
  const auto add_branch = [&](bool truth, const auto& gate) {
    ContentsList results =
        variables.call(truth ? graphs.first() : graphs.second(), builder, all_mapped(inputs, gate));
    require(results.size() == count, "a branch does not have its {} outputs",
            node.outputs().size());
    return results;
  };
  const auto merge = [](const Contents& a, const Contents& b, const auto& choose) -> Contents {
    require_same_kind(a, b);
    if (!a.value) return a;
    return {choose(a.value, b.value), a.imaginary ? choose(a.imaginary, b.imaginary) : Value()};
  };
  return define_outputs(
      node, variables.taken(graph::add_branches(builder, node.stored(0), add_branch, merge)));
}

/// The condition is computed before the loop, and again at the end of its body.
ValueList import_while(const Node& node) {
  const auto& graphs = node.options<file::Graphs>(file::Options::While);
  const WithVariables variables(node);
  // The condition's subgraph may assign variables too.
  const auto test = [&](graph::Builder& builder, ContentsList& values) {
    const ContentsList verdict = variables.taken(variables.call(graphs.first(), builder, values));
    require(verdict.size() == 1 && verdict[0].value, "its condition must give one tensor");
    values.resize(node.inputs().size());
    values = variables.appended(values);
    return verdict[0].value;
  };
  graph::Builder& outer = node.subgraph().builder();
  ContentsList values = variables.appended(arguments_of(node));
  graph::LoopBuilder loop(outer, {}, test(outer, values));
  const ContentsList before = all_mapped(values, [&](Value x) { return loop.start_from(x); });
  ContentsList after = variables.call(graphs.second(), loop.body(), before);
  require(after.size() == before.size(), "its body does not have its {} outputs",
          node.inputs().size());
  const Value goes_on = test(loop.body(), after);
  for (std::size_t i = 0; i < after.size(); ++i) {
    require_same_kind(before[i], after[i]);
    if (after[i].value) loop.carry(after[i].value, before[i].value);
    if (after[i].imaginary) loop.carry(after[i].imaginary, before[i].imaginary);
  }
  const ValueList results = std::move(loop).finish(goes_on);
  std::size_t taken = 0;
  return define_outputs(
      node, variables.taken(all_mapped(before, [&](Value) { return results[++taken]; })));
}

ValueList import_composite(const Node& node) {
  const file::Composite* options = node.entry().more_options_as_Composite();
  require(options != nullptr, "it names no subgraph");
  const Subgraph& caller = node.subgraph();
  return define_outputs(node, caller.call(options->graph(), caller.builder(), arguments_of(node)));
}

ValueList call_once(const Node& node) {
  const Subgraph& caller = node.subgraph();
  if (!caller.is_main()) fail(ErrorCode::Unsupported, "it is supported only in the main subgraph");
  caller.context().initialises = true;
  caller.call(node.options<file::Graphs>(file::Options::CallOnce).first(), caller.builder(), {});
  caller.context().initialises = false;
  return {};
}

ValueList var_handle(const Node& node) {
  const auto& options = node.options<file::VarHandle>(file::Options::VarHandle);
  const Contents handle{.variable = text("{}/{}", flatbuffers::GetString(options.container()),
                                         flatbuffers::GetString(options.name()))};
  node.subgraph().context().expansion.add(handle.variable.size());
  return define_outputs(node, {&handle, 1});
}

const std::string& variable_of(const Node& node) {
  require(!node.contents(0).variable.empty(), "input 0 is no variable");
  return node.contents(0).variable;
}

ValueList read_variable(const Node& node) {
  require(node.outputs().size() == 1, "it has {} outputs, but gives 1", node.outputs().size());
  const bool may_change = !node.subgraph().tensors().spec(node.outputs()[0]).shape->is_static();
  const Contents value{node.subgraph().context().variables.read(variable_of(node), may_change)};
  return define_outputs(node, {&value, 1});
}

ValueList assign_variable(const Node& node) {
  Context& context = node.subgraph().context();
  const Value value = node.stored(1);
  if (!context.initialises) {
    context.variables.assign(variable_of(node), value);
  } else if (value.is_constant()) {
    context.variables.initialise(variable_of(node), value.data());
  } else {
    fail(ErrorCode::Unsupported, "a variable's initial value must be a constant");
  }
  return {};
}

}  // namespace

std::span<const Row> control_flow_rows() {
  using enum file::Builtin;
  static constexpr auto rows = std::to_array<Row>({
      {ASSIGN_VARIABLE, assign_variable},
      {CALL_ONCE, call_once},
      {IF, import_if},
      {READ_VARIABLE, read_variable},
      {STABLEHLO_COMPOSITE, import_composite},
      {VAR_HANDLE, var_handle},
      {WHILE, import_while},
  });
  return rows;
}

}  // namespace muntin::tflite
