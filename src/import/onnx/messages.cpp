#include "import/onnx/messages.hpp"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "core/error.hpp"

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

// The numbers below are the field numbers of onnx.proto.

AttributeMessage parse_attribute(Encoded bytes) {
  using enum AttributeMessage::Kind;
  AttributeMessage attribute;
  // Early files leave the kind out, and let the field that is present tell.
  int evident = Undefined;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); return;
      case 2: attribute.real = field.real(); break;
      case 3: attribute.integer = field.integer(); break;
      case 4:
      case 5:
      case 6: attribute.bytes = field.bytes(); break;
      case 7: field.append_to(attribute.reals); break;
      case 8: field.append_to(attribute.integers); break;
      case 20: attribute.kind = static_cast<int>(field.integer()); return;
      default: return;
    }
    evident = static_cast<int>(field.number()) - 1;
  });
  if (attribute.kind == Undefined) attribute.kind = evident;
  return attribute;
}

NodeMessage parse_node(Encoded bytes) {
  NodeMessage node;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.type = field.bytes(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes())); break;
      case 7: node.domain = field.bytes(); break;
      default: break;
    }
  });
  return node;
}

std::vector<Index> parse_shape(Encoded bytes) {
  std::vector<Index> shape;
  for_each_field(bytes, [&](Field& field) {
    if (field.number() != 1) return;
    const Index size = find_integer(field.bytes(), 1).value_or(Shape::dynamic);
    shape.push_back(std::max(size, Shape::dynamic));
  });
  return shape;
}

ValueMessage parse_value(Encoded bytes) {
  ValueMessage value{.name = find_field(bytes, 1).value_or("")};
  const Encoded type = find_field(bytes, 2).value_or("");
  const std::optional<Encoded> tensor = find_field(type, 1);
  value.is_tensor = tensor || type.empty();
  if (!tensor) return value;
  value.type = static_cast<int>(find_integer(*tensor, 1).value_or(0));
  if (const auto shape = find_field(*tensor, 2)) value.shape = parse_shape(*shape);
  return value;
}

void parse_external_entry(Encoded bytes, TensorMessage::External& external) {
  const std::string_view key = find_field(bytes, 1).value_or("");
  const std::string_view value = find_field(bytes, 2).value_or("");
  if (key == "location") external.location = value;
  if (key == "offset") external.offset = value;
  if (key == "length") external.length = value;
}

}  // namespace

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

GraphMessage parse_graph(Encoded bytes) {
  GraphMessage graph;
  for_each_field(bytes, [&](Field& field) {
    switch (field.number()) {
      case 1: graph.nodes.push_back(parse_node(field.bytes())); break;
      case 5: graph.initializers.push_back(field.bytes()); break;
      case 11: graph.inputs.push_back(parse_value(field.bytes())); break;
      case 12: graph.outputs.push_back(parse_value(field.bytes())); break;
      case 15: graph.has_sparse_initializers = true; break;
      default: break;
    }
  });
  return graph;
}

ModelMessage parse_model(std::span<const std::byte> bytes) {
  ModelMessage model;
  for_each_field({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, [&](Field& field) {
    if (field.number() == 2) model.producer = field.bytes();
    if (field.number() == 7) model.graph = field.bytes();
    if (field.number() != 8) return;
    const Encoded opset = field.bytes();
    if (is_default_domain(find_field(opset, 1).value_or(""))) {
      model.opset = std::max(model.opset, find_integer(opset, 2));
    }
  });
  return model;
}

}  // namespace muntin::onnx
