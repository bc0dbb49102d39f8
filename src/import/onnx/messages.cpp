#include "import/onnx/messages.hpp"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <unordered_set>

#include "core/error.hpp"
#include "core/limits.hpp"

namespace muntin::onnx {
namespace {

using Reader = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

/// One field of a message. Reading it as the wrong kind is an error; not reading it skips it.
class Field {
 public:
  explicit Field(Reader& reader) : reader_(reader) {}

  unsigned number() const { return reader_.tag(); }
  bool was_read() const { return was_read_; }

  Index integer() { return take(Wire::varint).get_int64(); }
  float real() { return take(Wire::fixed32).get_float(); }
  std::string_view bytes() {
    const protozero::data_view view = take(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // Repeated numbers may come one by one, or packed.
  void append_to(std::vector<Index>& values) {
    if (!is_packed()) return values.push_back(integer());
    for (const Index value : take(Wire::length_delimited).get_packed_int64()) {
      values.push_back(value);
    }
  }
  void append_to(std::vector<float>& values) {
    if (!is_packed()) return values.push_back(real());
    const auto packed = take(Wire::length_delimited).get_packed_float();
    values.insert(values.end(), packed.begin(), packed.end());
  }
  void append_to(std::vector<double>& values) {
    if (!is_packed()) return values.push_back(take(Wire::fixed64).get_double());
    const auto packed = take(Wire::length_delimited).get_packed_double();
    values.insert(values.end(), packed.begin(), packed.end());
  }

 private:
  bool is_packed() const { return reader_.wire_type() == Wire::length_delimited; }

  Reader& take(Wire wire) {
    if (reader_.wire_type() != wire) throw protozero::unknown_pbf_wire_type_exception();
    was_read_ = true;
    return reader_;
  }

  Reader& reader_;
  bool was_read_ = false;
};

/// Calls `visit(field)` for each field of a message.
template <class Visitor>
void for_each_field(Encoded bytes, const Visitor& visit) {
  try {
    for (Reader reader(bytes.data(), bytes.size()); reader.next();) {
      Field field(reader);
      visit(field);
      if (!field.was_read()) reader.skip();
    }
  } catch (const protozero::end_of_buffer_exception&) {
    fail(ErrorCode::InvalidModel,
         "not an ONNX or TFLite model, or a truncated one: a field runs past its end");
  } catch (const protozero::exception&) {
    fail(ErrorCode::InvalidModel,
         "not an ONNX or TFLite model, or a corrupt one: a field is malformed");
  }
}

/// The last occurrence of one field that is a string or a message.
std::optional<Encoded> find_field(Encoded bytes, unsigned number) {
  std::optional<Encoded> found;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == number) found = field.bytes();
  });
  return found;
}

std::optional<Index> find_integer(Encoded bytes, unsigned number) {
  std::optional<Index> found;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == number) found = field.integer();
  });
  return found;
}

/// Appends to a list that may hold up to `limit` of `what`.
template <class Item>
void append(std::vector<Item>& list, Item item, Index limit, std::string_view what) {
  check_limit(std::ssize(list) + 1, limit, what);
  list.push_back(std::move(item));
}

// The numbers below are the field numbers of onnx.proto.

void parse_type(Encoded type, AttributeMessage& attribute) {
  const std::optional<Encoded> sequence = find_field(type, 4);
  if (sequence) type = find_field(*sequence, 1).value_or("");
  attribute.integer = find_integer(find_field(type, 1).value_or(""), 1).value_or(0);
  attribute.is_sequence = sequence.has_value();
}

AttributeMessage parse_attribute(Encoded bytes, int depth) {
  using enum AttributeMessage::Kind;
  AttributeMessage attribute{.size = bytes.size()};
  // Early files leave the kind out, and let the field that is present tell.
  int evident = Undefined;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); return;
      case 2: attribute.real = field.real(); break;
      case 3: attribute.integer = field.integer(); break;
      case 4:
      case 5: attribute.bytes = field.bytes(); break;
      case 6:
        attribute.graph = std::make_shared<GraphMessage>(parse_graph(field.bytes(), depth + 1));
        break;
      case 7: field.append_to(attribute.reals); break;
      case 8: field.append_to(attribute.integers); break;
      case 9: attribute.strings.push_back(field.bytes()); break;
      case 14: parse_type(field.bytes(), attribute); return;
      case 20: attribute.kind = static_cast<int>(field.integer()); return;
      case 21: attribute.reference = field.bytes(); return;
      case 22:
        attribute.bytes = field.bytes();
        evident = Sparse;
        return;
      default: return;
    }
    evident = static_cast<int>(field.number()) - 1;
  });
  if (attribute.kind == Undefined) attribute.kind = evident;
  return attribute;
}

/// Appends the names that a graph reads and does not define.
void add_captures(const GraphMessage& graph, std::vector<std::string_view>& captures) {
  std::unordered_set<std::string_view> seen;
  for (const std::string_view name : initializer_names(graph)) seen.insert(name);
  for (const ValueMessage& input : graph.inputs) seen.insert(input.name);
  for (const NodeMessage& node : graph.nodes) seen.insert(node.outputs.begin(), node.outputs.end());
  const auto read = [&](std::string_view name) {
    if (seen.insert(name).second) captures.push_back(name);
  };
  for (const NodeMessage& node : graph.nodes) {
    std::ranges::for_each(node.inputs, read);
    std::ranges::for_each(node.captures, read);
  }
  for (const ValueMessage& output : graph.outputs) read(output.name);
}

NodeMessage parse_node(Encoded bytes, int depth) {
  NodeMessage node;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: append(node.inputs, field.bytes(), max_operands, "inputs in a node"); break;
      case 2: append(node.outputs, field.bytes(), max_operands, "outputs in a node"); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.type = field.bytes(); break;
      case 5:
        append(node.attributes, parse_attribute(field.bytes(), depth), max_attributes,
               "attributes in a node");
        break;
      case 7: node.domain = field.bytes(); break;
      case 8: node.overload = field.bytes(); break;
      default: break;
    }
  });
  for (const AttributeMessage& attribute : node.attributes) {
    if (attribute.graph) add_captures(*attribute.graph, node.captures);
  }
  return node;
}

void parse_shape(Encoded bytes, ValueMessage& value) {
  value.shape.emplace();
  for_each_field(bytes, [&](Field& field) {
    if (field.number() != 1) return;
    const Encoded axis = field.bytes();
    value.shape->push_back(
        std::max(find_integer(axis, 1).value_or(Shape::dynamic), Shape::dynamic));
    value.size_names.push_back(find_field(axis, 2).value_or(""));
  });
  if (std::ranges::all_of(value.size_names, std::ranges::empty)) value.size_names.clear();
}

ValueMessage parse_value(Encoded bytes) {
  ValueMessage value{.name = find_field(bytes, 1).value_or("")};
  const Encoded type = find_field(bytes, 2).value_or("");
  const std::optional<Encoded> tensor = find_field(type, 1);
  value.is_tensor = tensor || type.empty();
  if (!tensor) return value;
  value.type = static_cast<int>(find_integer(*tensor, 1).value_or(0));
  if (const auto shape = find_field(*tensor, 2)) parse_shape(*shape, value);
  return value;
}

/// A key and its value.
std::pair<std::string_view, std::string_view> parse_entry(Encoded bytes) {
  return {find_field(bytes, 1).value_or(""), find_field(bytes, 2).value_or("")};
}

void parse_external_entry(Encoded bytes, TensorMessage::External& external) {
  const auto [key, value] = parse_entry(bytes);
  if (key == "location") external.location = value;
  if (key == "offset") external.offset = value;
  if (key == "length") external.length = value;
}

void parse_opset(Encoded bytes, std::optional<Index>& highest) {
  if (is_default_domain(find_field(bytes, 1).value_or(""))) {
    highest = std::max(highest, find_integer(bytes, 2));
  }
}

void parse_function(Encoded bytes, ModelMessage& model) {
  FunctionMessage function;
  GraphMessage& body = function.body;
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: name = field.bytes(); break;
      case 4: append(body.inputs, {field.bytes()}, max_operands, "inputs in a function"); break;
      case 5: append(body.outputs, {field.bytes()}, max_operands, "outputs in a function"); break;
      case 7: append(body.nodes, parse_node(field.bytes(), 0), max_nodes, "nodes"); break;
      case 9: parse_opset(field.bytes(), function.opset); break;
      case 10: domain = field.bytes(); break;
      case 11:
        append(function.defaults, parse_attribute(field.bytes(), 0), max_attributes,
               "attributes in a function");
        break;
      case 13: overload = field.bytes(); break;
      default: break;
    }
  });
  if (!model.functions.try_emplace({domain, name, overload}, std::move(function)).second) {
    fail(ErrorCode::InvalidModel, "the function \"{}\" is defined twice", name);
  }
}

}  // namespace

const FunctionMessage* ModelMessage::function_for(const NodeMessage& node) const {
  const auto found = functions.find({node.domain, node.type, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

void check_nesting(int depth) {
  check_limit(depth, max_nesting, "levels of nested branches, loops and functions");
}

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

TensorMessage parse_tensor(Encoded bytes) {
  TensorMessage tensor;
  TensorMessage::External external;
  bool is_external = false;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: field.append_to(tensor.shape); break;
      case 2: tensor.type = static_cast<int>(field.integer()); break;
      case 4: field.append_to(tensor.floats); break;
      case 5:
      case 7:
      case 11: field.append_to(tensor.integers); break;
      case 8: tensor.name = field.bytes(); break;
      case 9: tensor.raw = field.bytes(); break;
      case 10: field.append_to(tensor.doubles); break;
      case 13: parse_external_entry(field.bytes(), external); break;
      case 14: is_external = field.integer() == 1; break;
      default: break;
    }
  });
  if (is_external) tensor.external = external;
  return tensor;
}

SparseMessage parse_sparse(Encoded bytes) {
  SparseMessage sparse;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() == 1) sparse.values = parse_tensor(field.bytes());
    if (field.number() == 2) sparse.indices = parse_tensor(field.bytes());
    if (field.number() == 3) field.append_to(sparse.shape);
  });
  return sparse;
}

std::vector<std::string_view> initializer_names(const GraphMessage& graph) {
  std::vector<std::string_view> names;
  const auto add = [&](Encoded tensor) { names.push_back(find_field(tensor, 8).value_or("")); };
  std::ranges::for_each(graph.initializers, add);
  for (const Encoded sparse : graph.sparse_initializers) add(find_field(sparse, 1).value_or(""));
  return names;
}

GraphMessage parse_graph(Encoded bytes, int depth) {
  check_nesting(depth);
  GraphMessage graph;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: append(graph.nodes, parse_node(field.bytes(), depth), max_nodes, "nodes"); break;
      case 2: graph.name = field.bytes(); break;
      case 10: graph.doc_string = field.bytes(); break;
      case 5: append(graph.initializers, field.bytes(), max_tensors, "tensors"); break;
      // Initializers may be among these, so the importer counts the real inputs.
      case 11: append(graph.inputs, parse_value(field.bytes()), max_tensors, "tensors"); break;
      case 12: append(graph.outputs, parse_value(field.bytes()), max_operands, "outputs"); break;
      case 15: append(graph.sparse_initializers, field.bytes(), max_tensors, "tensors"); break;
      default: break;
    }
  });
  return graph;
}

ModelMessage parse_model(std::span<const std::byte> bytes) {
  ModelMessage model;
  for_each_field({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, [&](Field& field) {
    if (field.number() == 2) model.header["producer_name"] = field.bytes();
    if (field.number() == 3) model.header["producer_version"] = field.bytes();
    if (field.number() == 4) model.header["domain"] = field.bytes();
    if (field.number() == 5) model.header["model_version"] = std::to_string(field.integer());
    if (field.number() == 6) model.header["doc_string"] = field.bytes();
    if (field.number() == 7) model.graph = field.bytes();
    if (field.number() == 8) parse_opset(field.bytes(), model.opset);
    if (field.number() == 14) model.metadata.insert(parse_entry(field.bytes()));
    if (field.number() == 25) parse_function(field.bytes(), model);
  });
  return model;
}

}  // namespace muntin::onnx
