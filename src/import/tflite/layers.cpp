// Pooling, reductions and resizing.

#include <array>

#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::tflite {
namespace {

Value pooled(std::string_view name, const Node& node, Value image) {
  const auto& options = node.options<file::Pool>(file::Options::Pool);
  std::vector<Attribute> attributes = sliding(options);
  attributes.push_back({"kernel_shape", {options.height(), options.width()}});
  return call(name, {image}, attributes);
}

Value after_pool(const Node& node, Value x) {
  return activate(x, node.options<file::Pool>(file::Options::Pool).activation());
}

ValueList pool(std::string_view name, const Node& node) {
  return after_pool(node, pooled(name, node, node[0]));
}

ValueList l2_pool(const Node& node) {
  const Value x = node[0];
  return after_pool(node, call("Sqrt", pooled("AveragePool", node, x * x)));
}

ValueList response_normalization(const Node& node) {
  const auto& options = node.options<file::ResponseNorm>(file::Options::ResponseNorm);
  const Index size = (2 * Index{options.radius()}) + 1;
  const Value planes = call("LRN", ops::transpose(node[0], {0, 3, 1, 2}),
                            {{"size", size},
                             {"alpha", options.alpha() * static_cast<float>(size)},
                             {"beta", options.beta()},
                             {"bias", options.bias()}});
  return ops::transpose(planes, {0, 2, 3, 1});
}

ValueList cumsum(const Node& node) {
  const auto& options = node.options<file::Cumsum>(file::Options::Cumsum);
  return call("CumSum", {node[0], node.wide(1)},
              {{"exclusive", options.is_exclusive()}, {"reverse", options.goes_back()}});
}

Value reduce_along(std::string_view name, Value x, const Node& node) {
  // A scalar stays as it is, whichever axes are named.
  const Dims axes = x.partial_info().rank() == 0 ? Dims() : distinct_axes(x, node.integers(1));
  if (axes.rank() == 0) return x;
  // A reduction that dropped the axes itself would leave its rank unknown where sizes are open.
  const Value kept = call(name, {x, x.literal(axes)});
  const bool keeps_axes = node.options<file::Reducer>(file::Options::Reducer).keeps_axes();
  return keeps_axes ? kept : ops::squeeze(kept, axes);
}

ValueList reduce(std::string_view name, const Node& node) {
  return reduce_along(name, node[0], node);
}

ValueList reduce_truth(std::string_view name, const Node& node) {
  return ops::cast(reduce_along(name, ops::cast(node[0], DataType::U8), node), DataType::Bool);
}

/// Quantized values are in the order of what they stand for.
ValueList position(std::string_view name, const Node& node, file::Options kind) {
  return node.as_indices(
      call(name, {node.stored(0)}, {{"axis", node.integer(1)}, {"keepdims", false}}), kind);
}

ValueList softmax(const Node& node) {
  return call("Softmax", {node[0] * node.options<file::Softmax>(file::Options::Softmax).beta()});
}

ValueList l2_normalization(const Node& node) {
  const Value x = node[0];
  const Value length = call("Sqrt", {call("ReduceSum", {x * x, x.literal(Dims{-1})})});
  return activate(x / call("Max", {length, x.literal(1e-6)}),
                  node.options<file::Arithmetic>(file::Options::L2Norm).activation());
}

ValueList resize(const Node& node, std::vector<Attribute> attributes, const char* mapping) {
  attributes.push_back({"axes", {1, 2}});
  attributes.emplace_back("coordinate_transformation_mode", mapping);
  return call("Resize", {node[0], {}, {}, node.wide(1)}, attributes);
}

ValueList resize_bilinear(const Node& node) {
  const auto& options = node.options<file::Bilinear>(file::Options::Bilinear);
  require(!options.aligns_corners() || !options.has_half_pixels(),
          "it cannot both align corners and have half-pixel centres");
  return resize(node, {{"mode", "linear"}},
                options.aligns_corners()    ? "align_corners"
                : options.has_half_pixels() ? "half_pixel"
                                            : "asymmetric");
}

ValueList resize_nearest(const Node& node) {
  const auto& options = node.options<file::Nearest>(file::Options::Nearest);
  require(!options.aligns_corners() || !options.has_half_pixels(),
          "it cannot both align corners and have half-pixel centres");
  return resize(node, {{"nearest_mode", "tensorflow"}},
                options.aligns_corners()    ? "align_corners"
                : options.has_half_pixels() ? "tf_half_pixel_for_nn"
                                            : "asymmetric");
}

}  // namespace

std::span<const Row> layer_rows() {
  using enum file::Builtin;
  using N = const Node&;
  static constexpr auto rows = std::to_array<Row>({
      {ARG_MAX, [](N node) { return position("ArgMax", node, file::Options::ArgMax); }},
      {ARG_MIN, [](N node) { return position("ArgMin", node, file::Options::ArgMin); }},
      {AVERAGE_POOL_2D, [](N node) { return pool("AveragePool", node); }, Scaling::Shared},
      {CUMSUM, cumsum},
      {L2_NORMALIZATION, l2_normalization},
      {L2_POOL_2D, l2_pool},
      {LOCAL_RESPONSE_NORMALIZATION, response_normalization},
      {LOG_SOFTMAX, [](N node) -> ValueList { return call("LogSoftmax", {node[0]}); }},
      {MAX_POOL_2D, [](N node) { return pool("MaxPool", node); }, Scaling::Shared},
      {MEAN, [](N node) { return reduce("ReduceMean", node); }},
      {REDUCE_ALL, [](N node) { return reduce_truth("ReduceMin", node); }},
      {REDUCE_ANY, [](N node) { return reduce_truth("ReduceMax", node); }},
      {REDUCE_MAX, [](N node) { return reduce("ReduceMax", node); }, Scaling::Shared},
      {REDUCE_MIN, [](N node) { return reduce("ReduceMin", node); }, Scaling::Shared},
      {REDUCE_PROD, [](N node) { return reduce("ReduceProd", node); }},
      {RESIZE_BILINEAR, resize_bilinear, Scaling::Shared},
      {RESIZE_NEAREST_NEIGHBOR, resize_nearest, Scaling::Shared},
      {SOFTMAX, softmax},
      {SUM, [](N node) { return reduce("ReduceSum", node); }},
  });
  return rows;
}

}  // namespace muntin::tflite
