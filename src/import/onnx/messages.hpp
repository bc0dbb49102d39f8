#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "muntin/shape.hpp"

/// @file
/// The parts of ONNX's protobuf messages that Muntin reads. Strings point into the file's bytes.
/// Each parser throws InvalidModel if its bytes are not that message.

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
  std::vector<std::int64_t> integers;
  std::optional<External> external;
};

struct AttributeMessage {
  enum Kind { Undefined, Float, Int, String, Tensor, Graph, Floats, Ints };

  std::string_view name;
  int kind = Undefined;
  float real = 0;
  Index integer = 0;
  /// A string, a tensor or a graph.
  std::string_view bytes;
  std::vector<float> reals;
  std::vector<Index> integers;
};

struct NodeMessage {
  std::string_view name;
  std::string_view type;
  std::string_view domain;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<AttributeMessage> attributes;
};

struct ValueMessage {
  std::string_view name;
  /// False for a sequence, a map or an optional.
  bool is_tensor = true;
  int type = 0;
  /// With `Shape::dynamic` for a named or missing size.
  std::optional<std::vector<Index>> shape;
};

struct GraphMessage {
  std::vector<NodeMessage> nodes;
  std::vector<Encoded> initializers;
  std::vector<ValueMessage> inputs;
  std::vector<ValueMessage> outputs;
  bool has_sparse_initializers = false;
};

struct ModelMessage {
  /// The highest version of the default domain that it imports.
  std::optional<Index> opset;
  std::optional<Encoded> graph;
  std::string_view producer;
};

bool is_default_domain(std::string_view domain);

ModelMessage parse_model(std::span<const std::byte> bytes);
GraphMessage parse_graph(Encoded bytes);
TensorMessage parse_tensor(Encoded bytes);

}  // namespace muntin::onnx
