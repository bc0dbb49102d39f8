// Turns rows of logits into probabilities: one kernel finds each row's maximum, a second does the
// rest.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <vector>

#include <muntin/kernels.hpp>

using namespace muntin;

int main() {
  const float masked = -std::numeric_limits<float>::infinity();
  const std::vector<float> logits{0,    std::log(3.0F), std::log(4.0F),  //
                                  1000, 1000,           masked};
  const ConstTensorView src(logits.data(), {2, 3});

  TensorInfo max_info;
  cpu::Logits1DMaxKernel find_max;
  find_max.configure(src.info(), max_info);

  TensorInfo dst_info;
  TensorInfo tmp_info;
  cpu::Logits1DSoftmaxKernel</*IsLog=*/false> softmax;
  softmax.configure(src.info(), max_info, dst_info, /*beta=*/1, tmp_info);

  const Tensor max(max_info);
  const Tensor dst(dst_info);
  const Tensor tmp(tmp_info);
  ThreadPool pool;
  pool.schedule_op(find_max, {{Slot::Src0, src}, {Slot::Dst0, max}});
  pool.schedule_op(softmax,
                   {{Slot::Src0, src}, {Slot::Src1, max}, {Slot::Dst0, dst}, {Slot::Dst1, tmp}});

  for (const float probability : dst.values<float>()) std::cout << probability << ' ';
  std::cout << '\n';
  const std::vector<float> expected{0.125, 0.375, 0.5, 0.5, 0.5, 0};
  const auto is_close = [](float a, float b) { return std::abs(a - b) <= 1e-6; };
  return std::ranges::equal(dst.values<float>(), expected, is_close) ? EXIT_SUCCESS : EXIT_FAILURE;
}
