// A quantized fully connected layer with a ReLU: 8-bit inputs, weights with a scale for each output
// channel, a 32-bit bias and 8-bit results.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

#include <muntin/kernels.hpp>

using namespace muntin;

int main() {
  // Two inputs, (1, 2, 3) and (-1, 0, 4): a real number is scale × (q − zero point).
  const std::vector<std::uint8_t> input_codes{130, 132, 134, 126, 128, 136};
  const ConstTensorView input(input_codes.data(), {{2, 3}, DataType::QASYMM8, {0.5F, 128}});

  // One row for each output channel: (1, 1, 1) and (2, 1, -0.5).
  const std::vector<std::int8_t> weight_codes{4, 4, 4, 16, 8, -4};
  const auto scales = Quantization::per_channel({0.25F, 0.125F}, /*axis=*/0);
  const ConstTensorView weights(weight_codes.data(),
                                {{2, 3}, DataType::QSYMM8_PER_CHANNEL, scales});

  // A bias counts steps of the input's scale times its channel's, so both of these are 1.
  const std::vector<std::int32_t> bias_codes{8, 16};
  const ConstTensorView bias(bias_codes.data(), {2});

  // A ReLU is a clamp at the quantized value of zero.
  constexpr int zero_point = 10;
  TensorInfo output_info({2, 2}, DataType::QASYMM8, {0.25F, zero_point});
  cpu::GemmLowp layer;
  layer.configure(input.info(), weights.info(), bias.info(), output_info,
                  {.min = zero_point, .transpose_b = true});

  ThreadPool pool;
  layer.prepare(weights, pool);
  const Tensor output(output_info);
  layer.run({{Slot::Src0, input}, {Slot::Src2, bias}, {Slot::Dst0, output}}, pool);

  std::vector<float> results;
  for (const int value : output.values<std::uint8_t>()) {
    results.push_back(output_info.quantization().scale() * (value - zero_point));
    std::cout << "value " << value << " stands for " << results.back() << '\n';
  }
  return results == std::vector<float>{7, 3.5, 4, 0} ? EXIT_SUCCESS : EXIT_FAILURE;
}
