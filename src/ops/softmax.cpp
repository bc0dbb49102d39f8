#include "ops/softmax.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

template <bool IsLog>
ValueList define_softmax(Call& call) {
  return emit(Softmax(IsLog, call.attributes.integer("axis", -1)), call.inputs);
}

}  // namespace

DefinitionTable softmax_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"LogSoftmax", 1, 1, define_softmax<true>},
      {"Softmax", 1, 1, define_softmax<false>},
  });
  return definitions;
}

InfoList Softmax::infer(const InputViews& inputs) const {
  require_float(inputs.type(0));
  axes.resolve(inputs);
  return {densified(inputs.info(0))};
}

void Softmax::evaluate(const InputViews& inputs, Results outputs) const {
  const AxisSplit data(inputs.shape(0), axes.single(inputs));
  for (Index line = 0; line < data.outer * data.inner; ++line) {
    const Index first = start_of_line(data, line);
    const auto x = [&](Index k) { return real_at(inputs[0], first + (k * data.inner)); };
    double max = -std::numeric_limits<double>::infinity();
    for (Index k = 0; k < data.size; ++k) max = std::max(max, x(k));
    double sum = 0;
    for (Index k = 0; k < data.size; ++k) sum += std::exp(x(k) - max);
    for (Index k = 0; k < data.size; ++k) {
      const double t = x(k) - max;
      set_real(outputs[0], first + (k * data.inner),
               is_log ? t - std::log(sum) : std::exp(t) / sum);
    }
  }
}

}  // namespace muntin::ops
