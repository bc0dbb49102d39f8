#include "support/networks.hpp"

#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "core/shape_math.hpp"
#include "support/random.hpp"

namespace muntin::test {

Model image_network(const Shape& input, float weight_scale) {
  Random random;
  GraphBuilder graph;
  const auto weights = [&](const Shape& shape) {
    const auto fan_in = static_cast<float>(subshape(shape, 1, shape.rank()).elements());
    const float limit = weight_scale * std::sqrt(6 / fan_in);
    return graph.constant(random.tensor(shape, -limit, limit));
  };
  const Attribute same{"pads", {1, 1, 1, 1}};

  auto x = graph.input("image", DataType::F32, input);
  x = graph.add("Relu", {graph.add("Conv", {x, weights({20, 3, 3, 3}), weights({20})}, {same})});
  auto y = graph.add("Conv", {x, weights({20, 1, 3, 3})}, {same, {"group", 20}});
  y = graph.add("Conv", {graph.add("HardSwish", {y}), weights({20, 20, 1, 1})});
  x = graph.add("Add", {x, y});

  const auto pooled = graph.add("MaxPool", {x}, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}});
  const auto scales = graph.constant(make_tensor<float>({4}, std::vector{1.F, 1.F, 2.F, 2.F}));
  const auto smooth = graph.add("Resize", {pooled, {}, scales}, {{"mode", "linear"}});
  const auto blocky = graph.add("Resize", {pooled, {}, scales});
  const auto learnt =
      graph.add("ConvTranspose", {pooled, weights({20, 7, 2, 2})}, {{"strides", {2, 2}}});
  x = graph.add("Concat", {graph.add("Mul", {smooth, blocky}), graph.add("Tanh", {learnt})},
                {{"axis", 1}});

  x = graph.add("Flatten", {graph.add("GlobalAveragePool", {x})});
  x = graph.add("Gemm", {x, weights({10, 27}), weights({10})}, {{"transB", true}});
  graph.output("scores", graph.add("Softmax", {x}));
  return graph.build();
}

std::vector<std::byte> dense_layer_file() {
  using Message = protozero::pbf_writer;
  const auto add_node = [](Message node, const char* type, const std::vector<const char*>& inputs,
                           const char* output) {
    for (const char* input : inputs) node.add_string(1, input);
    node.add_string(2, output);
    node.add_string(4, type);
  };
  // The numbers are those of onnx.proto's fields, and 1 is also its type float.
  std::string file;
  {
    Message model(file);
    Message(model, 8).add_int64(2, 17);
    Message graph(model, 7);
    add_node({graph, 1}, "MatMul", {"x", "weights"}, "sums");
    add_node({graph, 1}, "Relu", {"sums"}, "y");
    Message(graph, 12).add_string(1, "y");
    {
      Message weights(graph, 5);
      const std::vector values = Random().reals(256);
      for (const Index size : {16, 16}) weights.add_int64(1, size);
      weights.add_int64(2, 1);
      weights.add_packed_float(4, values.begin(), values.end());
      weights.add_string(8, "weights");
    }
    Message input(graph, 11);
    input.add_string(1, "x");
    Message type(input, 2);
    Message tensor(type, 1);
    tensor.add_int64(1, 1);
    Message shape(tensor, 2);
    for (const Index size : {Shape::dynamic, Index{16}}) Message(shape, 1).add_int64(1, size);
  }
  const std::span bytes = std::as_bytes(std::span(file));
  return {bytes.begin(), bytes.end()};
}

}  // namespace muntin::test
