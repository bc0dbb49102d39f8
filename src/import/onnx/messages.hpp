#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "muntin/shape.hpp"

/// @file
/// The parts of ONNX's protobuf messages that Muntin reads. Strings point into the file's bytes.
/// Each parser throws InvalidModel if its bytes are not that message, and Unsupported as soon as a
/// list passes its limit.

namespace muntin::onnx {

/// A message that is parsed only when it is needed.
using Encoded = std::string_view;

struct TensorMessage {
  struct External {
    std::string_view location;
    std::string_view offset;
    std::string_view length;
  };

  std::string_view name;
  int type = 0;
  std::vector<Index> shape;
  /// The elements are in one of these.
  std::optional<std::string_view> raw;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<Index> integers;
  std::optional<External> external;
};

/// Zeros, but for `values` at `indices`.
struct SparseMessage {
  TensorMessage values;
  TensorMessage indices;
  std::vector<Index> shape;
};

struct GraphMessage;

struct AttributeMessage {
  enum Kind { Undefined, Float, Int, String, Tensor, Graph, Floats, Ints, Strings, Sparse = 11 };

  std::string_view name;
  int kind = Undefined;
  float real = 0;
  /// For a type, that of a tensor's elements or of those in a sequence.
  Index integer = 0;
  bool is_sequence = false;
  /// A string, or a tensor that may be sparse.
  std::string_view bytes;
  std::shared_ptr<const GraphMessage> graph;
  std::vector<float> reals;
  std::vector<Index> integers;
  std::vector<std::string_view> strings;
  /// In a function: the name of its attribute that gives this one's value.
  std::string_view reference;
  /// In the file.
  std::size_t size = 0;
};

struct NodeMessage {
  std::string_view name;
  std::string_view type;
  std::string_view domain;
  std::string_view overload;
  std::vector<std::string_view> inputs;
  /// What the graphs among its attributes read from outside.
  std::vector<std::string_view> captures;
  std::vector<std::string_view> outputs;
  std::vector<AttributeMessage> attributes;
};

/// A node without a name goes by its first output's.
inline std::string_view name_of(const NodeMessage& node) {
  return node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
}

struct ValueMessage {
  std::string_view name;
  /// False for a sequence, a map or an optional.
  bool is_tensor = true;
  int type = 0;
  /// With `Shape::dynamic` for a named or missing size.
  std::optional<std::vector<Index>> shape;
  /// One for each size, or none if all would be empty.
  std::vector<std::string_view> size_names;
};

struct GraphMessage {
  std::vector<NodeMessage> nodes;
  std::vector<Encoded> initializers;
  std::vector<ValueMessage> inputs;
  std::vector<ValueMessage> outputs;
  std::vector<Encoded> sparse_initializers;
  std::string_view name;
  std::string_view doc_string;
};

struct FunctionMessage {
  /// Its inputs and outputs have only names.
  GraphMessage body;
  std::vector<AttributeMessage> defaults;
  std::optional<Index> opset;
};

struct ModelMessage {
  /// Null unless the node calls one of the model's functions.
  const FunctionMessage* function_for(const NodeMessage& node) const;

  /// The highest version of the default domain that it imports.
  std::optional<Index> opset;
  std::optional<Encoded> graph;
  std::map<std::string_view, std::string_view> metadata;
  /// As in `ModelSummary`, but for the graph's fields.
  std::map<std::string, std::string> header;
  /// By domain, name and overload.
  std::map<std::array<std::string_view, 3>, FunctionMessage> functions;
};

bool is_default_domain(std::string_view domain);
/// Throws Unsupported beyond `max_nesting`.
void check_nesting(int depth);

ModelMessage parse_model(std::span<const std::byte> bytes);
GraphMessage parse_graph(Encoded bytes, int depth = 0);
TensorMessage parse_tensor(Encoded bytes);
SparseMessage parse_sparse(Encoded bytes);
/// Of the dense ones and the sparse ones.
std::vector<std::string_view> initializer_names(const GraphMessage& graph);

}  // namespace muntin::onnx
