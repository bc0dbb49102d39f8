/// @file
/// The windows that go before a Fourier transform, and the mel filters that come after one.

#include <array>
#include <cmath>
#include <numbers>

#include "core/tensor_views.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

DataType take_output_type(Call& node) {
  return node.attributes.take<DataType>("output_datatype").value_or(DataType::F32);
}

/// a₀ − a₁·cos(x) + a₂·cos(2x), for x from 0 to 2π.
ValueList cosine_window(Call& node, double a0, double a1, double a2) {
  const Value size = cast(node[0], DataType::F64);
  const Value period = node.attributes.flag("periodic", true) ? size : size + -1;
  const Value x =
      call("Range", {size.literal(0), size, size.literal(1)}) * (2 * std::numbers::pi) / period;
  return cast(call("Cos", x) * -a1 + call("Cos", x * 2) * a2 + a0, take_output_type(node));
}

/// Triangular filters in F64, [bins of a spectrum, filters]. Inputs: the number of filters, the
/// transform's length, the sample rate, and the lowest and the highest frequency.
struct MelFilters final : Operator {
  std::string name() const override { return "MelWeightMatrix"; }
  bool shapes_need(int input) const override { return input < 2; }
  PartialInfo partial_info(PartialInfoList /*inputs*/, int /*output*/) const override {
    return PartialInfo::of_rank(DataType::F64, 2);
  }

  InfoList infer(const InputViews& inputs) const override {
    for (const ConstTensorView& input : inputs) {
      require(input.info().elements() == 1, "it takes scalars, not the shape {}", input.shape());
    }
    const Index length = integer_at(inputs[1], 0);
    require(length > 0, "dft_length cannot be {}", length);
    return {TensorInfo({(length / 2) + 1, integer_at(inputs[0], 0)}, DataType::F64)};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Index bins = outputs[0].shape()[0];
    const Index filters = outputs[0].shape()[1];
    const auto mels = [&](int input) {
      return 2595 * std::log10(1 + (real_at(inputs[input], 0) / 700));
    };
    const auto bin_of = [&](Index corner) {
      const double share = static_cast<double>(corner) / static_cast<double>(filters + 2);
      const double hertz = 700 * (std::pow(10, std::lerp(mels(3), mels(4), share) / 2595) - 1);
      const double bin = std::floor((real_at(inputs[1], 0) + 1) * hertz / real_at(inputs[2], 0));
      require(bin >= 0 && bin < static_cast<double>(bins), "{} Hz is outside the spectrum", hertz);
      return static_cast<Index>(bin);
    };
    const std::span weights = outputs[0].values<double>();
    std::ranges::fill(weights, 0);
    for (Index filter = 0; filter < filters; ++filter) {
      const Index peak = bin_of(filter + 1);
      weights[(peak * filters) + filter] = 1;
      for (const Index foot : {bin_of(filter), bin_of(filter + 2)}) {
        for (Index bin = std::min(foot, peak) + 1; bin < std::max(foot, peak); ++bin) {
          weights[(bin * filters) + filter] =
              static_cast<double>(bin - foot) / static_cast<double>(peak - foot);
        }
      }
    }
  }
};

ValueList define_mel_weight_matrix(Call& node) {
  return cast(emit(MelFilters(), node.inputs), take_output_type(node));
}

}  // namespace

DefinitionTable window_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"BlackmanWindow", 1, 1, [](Call& node) { return cosine_window(node, 0.42, 0.5, 0.08); }},
      {"HammingWindow", 1, 1,
       [](Call& node) { return cosine_window(node, 25.0 / 46, 21.0 / 46, 0); }},
      {"HannWindow", 1, 1, [](Call& node) { return cosine_window(node, 0.5, 0.5, 0); }},
      {"MelWeightMatrix", 5, 5, define_mel_weight_matrix},
  });
  return definitions;
}

}  // namespace muntin::ops
