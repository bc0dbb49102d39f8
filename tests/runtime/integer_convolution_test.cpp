#include <cmath>
#include <map>
#include "core/error.hpp"
#include "muntin/graph_builder.hpp"
#include "muntin/session.hpp"
#include "support/expect.hpp"
#include "support/typed.hpp"

/// @file
/// Each tier packs and pads 8-bit convolutions in its own way. These are in C++, so that they also
/// run on the tiers that are only emulated.

namespace muntin::test {
namespace {

using enum DataType;

struct Layer {
  Index channels;
  Index outputs;
  Index side = 6;
  Index groups = 1;
};

/// Gives each output a zero point, or gives them all one, or none.
Tensor random_zero_points(DataType type, Index outputs, Random& random) {
  if (random.coin()) return random_tensor({{random.coin() ? outputs : 1}, type}, random);
  return tensor_of({{1}, type}, {type == U8 ? 128.0 : 0.0});
}

void expect_exact(const Layer& layer, DataType data, DataType weights, Random& random) {
  const Index size = layer.channels > 1000 ? 2 : random.between(1, 3);
  const Shape filters{layer.outputs * layer.groups, layer.channels, size, size};
  const Tensor x = random_tensor({{1, layer.channels * layer.groups, layer.side, 5}, data}, random);
  SCOPED_TRACE(text("{} by {} {}", x.info(), weights, filters));

  GraphBuilder graph;
  graph.output("y", graph.add("ConvInteger",
                              {graph.input("x", data, x.shape()),
                               graph.constant(random_tensor({filters, weights}, random)),
                               graph.constant(random_tensor({Shape{}, data}, random)),
                               graph.constant(random_zero_points(weights, filters[0], random))},
                              {{"group", layer.groups},
                               {"pads", {size - 1, size - 1, 0, size - 1}},
                               {"strides", {Index{1}, random.between(1, 2)}}}));
  const Model model = graph.build();
  const Tensor expected = Session(model, {.threads = 1, .reference = true}).run({{"x", x}})[0];
  for (const Isa isa : isas()) {
    Session session(model, {.threads = 1, .isa = isa});
    EXPECT_TRUE(same_bits(session.run({{"x", x}})[0], expected)) << to_string(isa);
    if (layer.channels == 1 && layer.groups > 1) continue;  // It is depthwise.
    EXPECT_TRUE(std::ranges::any_of(session.plan().steps, [](const Plan::Step& step) {
      return step.kernel.starts_with("GemmLowpKernel");
    }));
  }
}

void expect_exact_in_every_type(const Layer& layer, Random& random) {
  for (const DataType data : {U8, S8}) {
    for (const DataType weights : {U8, S8}) expect_exact(layer, data, weights, random);
  }
}

TEST(IntegerConvolution, IsExactWhateverTheChannelsLeaveOfAGroup) {
  Random random;
  for (const Index channels : {1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 72}) {
    for (const Index groups : {1, 3}) {
      expect_exact_in_every_type({channels, random.among({8, 17, 35}), 6, groups}, random);
    }
  }
}

TEST(IntegerConvolution, IsExactWhenOneTapIsSeveralBlocks) {
  Random random;
  for (const Index channels : {4101, 4104}) expect_exact_in_every_type({channels, 2, 1}, random);
}

/// A QLinearConv with signed weights, and a scale and a bias for each output.
struct Requantized {
  Shape image;
  Tensor weights;
  Index groups = 1;
  std::vector<Index> strides{1, 1};
  std::vector<Index> dilations{1, 1};
  /// Unless the image is random: all of its values.
  std::optional<double> level{};
};

/// Gives the kernels of each tier.
std::map<Isa, std::string> expect_same_bytes(const Requantized& layer, DataType data,
                                             Random& random) {
  const Shape& filters = layer.weights.shape();
  const Tensor x = layer.level ? tensor_of({layer.image, data},
                                           std::vector(layer.image.elements(), *layer.level))
                               : random_tensor({layer.image, data}, random);
  SCOPED_TRACE(text("{} by {}", x.info(), filters));
  const auto depth = static_cast<float>(filters.elements()) / static_cast<float>(filters[0]);
  const float scale = 0.005F / (layer.level ? depth : std::sqrt(depth));
  const Tensor bias({{filters[0]}, S32});
  for (std::int32_t& term : bias.values<std::int32_t>())
    term = static_cast<std::int32_t>(random.between(-999, 999));
  const std::vector scales = random.reals(filters[0], scale, 2 * scale);
  const double middle = data == U8 ? 128 : 0;
  const auto model_of = [&](bool requantizes) {
    GraphBuilder graph;
    const auto number = [&](DataType type, double value) {
      return graph.constant(tensor_of({Shape{}, type}, {value}));
    };
    const auto image = graph.input("x", data, x.shape());
    const auto weights = graph.constant(layer.weights);
    const Index above = filters[2] / 2 * layer.dilations[0];
    const Index left = filters[3] / 2 * layer.dilations[1];
    graph.output(
        "y", graph.add(requantizes ? "QLinearConv" : "ConvInteger",
                       requantizes
                           ? std::vector{image, number(F32, 1), number(data, middle - 7), weights,
                                         graph.constant(make_tensor<float>({filters[0]}, scales)),
                                         number(S8, 0), number(F32, 1), number(data, middle + 5),
                                         graph.constant(bias)}
                           : std::vector{image, weights, number(data, middle - 7)},
                       {{"group", layer.groups},
                        {"pads", {above, left, above, left}},
                        {"strides", layer.strides},
                        {"dilations", layer.dilations}}));
    return graph.build();
  };
  // QLinearConv's own reference works in floats, and may round the other way near a tie.
  const Tensor sums =
      Session(model_of(false), {.threads = 1, .reference = true}).run({{"x", x}})[0];
  std::vector<double> values = stored_values(sums);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index channel = i / (sums.shape()[2] * sums.shape()[3]) % filters[0];
    const auto sum = static_cast<float>(values[i] + bias.values<std::int32_t>()[channel]);
    values[i] = middle + std::clamp(std::nearbyint(sum * scales[channel]) + 5, -128.0F, 127.0F);
  }
  const Tensor expected = tensor_of({sums.shape(), data}, values);
  const Model model = model_of(true);
  std::map<Isa, std::string> kernels;
  for (const Isa isa : isas()) {
    Session session(model, {.threads = static_cast<int>(random.between(1, 3)), .isa = isa});
    EXPECT_TRUE(same_bits(session.run({{"x", x}})[0], expected)) << to_string(isa);
    for (const Plan::Step& step : session.plan().steps) kernels[isa] += step.kernel;
  }
  return kernels;
}

/// Small ones, and among them a few short runs of the largest.
Tensor weights_with_outliers(const Shape& shape, Index usual, Random& random) {
  const Tensor weights({shape, S8});
  const std::span values = weights.values<std::int8_t>();
  for (std::int8_t& weight : values)
    weight = static_cast<std::int8_t>(random.between(-usual, usual));
  const Index run = 8 * shape[2] * shape[3];
  for (Index i = 0; i < std::ssize(values) / (run * 2000); ++i)
    std::fill_n(&values[random.between(0, std::ssize(values) - run)], run,
                random.coin() ? 127 : -128);
  return weights;
}

TEST(IntegerConvolution, ShortSumsGetTheExcessOfLargeWeights) {
  Random random;
  for (const auto& [usual, tile] :
       {std::pair(32, "u8_fours"), std::pair(64, "u8_pairs"), std::pair(127, "gemm_s")}) {
    // One tap, several blocks of K, several segments, and groups.
    for (const auto& [filters, groups] :
         {std::pair(Shape{130, 259, 1, 1}, 1), std::pair(Shape{16, 4200, 1, 1}, 1),
          std::pair(Shape{80, 136, 4, 4}, 1), std::pair(Shape{192, 200, 1, 1}, 2)}) {
      const auto kernels = expect_same_bytes(
          {{1, filters[1] * groups, 2, 3}, weights_with_outliers(filters, usual, random), groups},
          random.among({U8, S8}), random);
      if (can_run(Isa::Avx2)) {
        EXPECT_NE(kernels.at(Isa::Avx2).find(tile), std::string::npos) << to_string(filters);
      }
    }
  }
}

TEST(IntegerConvolution, APicturesTapsShareWords) {
  Random random;
  for (Index trial = 0; trial < 24; ++trial) {
    const Shape filters{19, 1 + (trial % 3), random.between(1, 4), 2 + (trial / 3)};
    const auto kernels =
        expect_same_bytes({.image = {2, filters[1], 5, 21},
                           .weights = random_tensor({filters, S8}, random),
                           .strides = {random.between(1, 2), random.between(1, 2)}},
                          random.among({U8, S8}), random);
    for (const auto& [isa, names] : kernels)
      EXPECT_NE(names.find("TapRowsKernel"), std::string::npos) << to_string(isa);
  }
}

TEST(IntegerConvolution, WinogradsMethodGivesTheSameBytes) {
  Random random;
  for (const Index side : {8, 17}) {
    for (const DataType data : {U8, S8}) {
      const auto kernels = expect_same_bytes(
          {{1, 67, side, side}, random_tensor({{45, 67, 3, 3}, S8}, random)}, data, random);
      EXPECT_NE(
          kernels.at(Isa::Portable).find(side == 8 ? "WinogradKernel/2x2" : "WinogradKernel/4x4"),
          std::string::npos);
    }
  }
}

TEST(IntegerConvolution, SumsThatLargeWinogradTilesWouldWrapGetSmallOnes) {
  Random random;
  for (const auto& [channels, kernel] : {std::pair(113, "4x4"), std::pair(116, "2x2")}) {
    const Shape filters{32, channels, 3, 3};
    const Tensor weights = tensor_of({filters, S8}, std::vector<double>(filters.elements(), -128));
    const auto kernels = expect_same_bytes(
        {.image = {1, channels, 16, 16}, .weights = weights, .level = 255}, U8, random);
    EXPECT_NE(kernels.at(Isa::Portable).find(kernel), std::string::npos);
  }
}

TEST(IntegerConvolution, DepthwiseIsExactForAnyKernelAndStride) {
  Random random;
  Index with_dots = 0;
  for (Index trial = 0; trial < 70; ++trial) {
    const Index channels = random.among({8, 13, 32, 70, 150});
    const Shape filters{channels, 1, 1 + (trial % 7), random.between(1, 9)};
    const auto kernels =
        expect_same_bytes({.image = {1, channels, random.between(1, 11), random.between(1, 40)},
                           .weights = random_tensor({filters, S8}, random),
                           .groups = channels,
                           .strides = {random.between(1, 2), random.between(1, 3)},
                           .dilations = {random.between(1, 2), random.between(1, 2)}},
                          random.among({U8, S8}), random);
    with_dots += std::ranges::any_of(
        kernels, [](const auto& tier) { return tier.second.find("_dots") != std::string::npos; });
  }
  EXPECT_EQ(with_dots > 30,
            can_run(Isa::AvxVnni) || can_run(Isa::Avx512Vnni) || can_run(Isa::NeonDot));
}

}  // namespace
}  // namespace muntin::test
