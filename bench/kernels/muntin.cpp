/// Muntin, through its public interface.

#include "muntin/muntin.hpp"

#include <memory>

#include "library.hpp"
#include "muntin/kernels.hpp"

namespace muntin::bench {
namespace {

/// Schedules the kernel on these tensors, whose memory stays the caller's.
Run scheduled(const std::shared_ptr<cpu::Kernel>& kernel, const TensorPack& tensors,
              const std::shared_ptr<Scheduler>& scheduler) {
  return [=] { scheduler->schedule_op(*kernel, tensors); };
}

Run softmax_kernels(Problem& problem, int threads) {
  TensorInfo max_info;
  TensorInfo scratch_info;
  TensorInfo result_info = problem.result.info();
  const auto max_kernel = std::make_shared<cpu::Logits1DMaxKernel>();
  max_kernel->configure(problem.a.info(), max_info);
  const auto softmax_kernel = std::make_shared<cpu::Logits1DSoftmaxKernel<false>>();
  softmax_kernel->configure(problem.a.info(), max_info, result_info, 1, scratch_info);

  const Tensor max(max_info);
  const Tensor scratch(scratch_info);
  const auto pool = std::make_shared<ThreadPool>(threads);
  const Run find_max = scheduled(max_kernel, {{Slot::Src0, problem.a}, {Slot::Dst0, max}}, pool);
  const Run normalize = scheduled(softmax_kernel,
                                  {{Slot::Src0, problem.a},
                                   {Slot::Src1, max},
                                   {Slot::Dst0, problem.result},
                                   {Slot::Dst1, scratch}},
                                  pool);
  return [find_max, normalize, kept_alive = std::pair(max, scratch)] {
    find_max();
    normalize();
  };
}

Run softmax_session(Problem& problem, int threads) {
  GraphBuilder graph;
  graph.output("y", graph.add("Softmax", {graph.input("x", DataType::F32, problem.a.shape())}));
  const auto session = std::make_shared<Session>(graph.build(), SessionOptions{.threads = threads});
  return [session, &problem] { session->run({{"x", problem.a}}, {{"y", problem.result}}); };
}

Run add(Problem& problem, int threads) {
  TensorInfo result_info = problem.result.info();
  const auto kernel = std::make_shared<cpu::ArithmeticKernel>();
  kernel->configure(ArithmeticOperation::Add, problem.a.info(), problem.b.info(), result_info);
  return scheduled(kernel,
                   {{Slot::Src0, problem.a}, {Slot::Src1, problem.b}, {Slot::Dst0, problem.result}},
                   std::make_shared<ThreadPool>(threads));
}

Run row_sums(Problem& problem, int threads) {
  TensorInfo result_info = problem.result.info();
  const auto kernel = std::make_shared<cpu::GemmLowpMatrixAReductionKernel>();
  kernel->configure(problem.a.info(), result_info,
                    {.k = static_cast<std::int32_t>(problem.a.shape()[-1])});
  return scheduled(kernel, {{Slot::Src0, problem.a}, {Slot::Dst0, problem.result}},
                   std::make_shared<ThreadPool>(threads));
}

template <class Gemm>
Run product(Problem& problem, int threads) {
  TensorInfo result_info = problem.result.info();
  const auto pool = std::make_shared<ThreadPool>(threads);
  const auto gemm = std::make_shared<Gemm>();
  gemm->configure(problem.a.info(), problem.b.info(), {}, result_info);
  gemm->prepare(problem.b, *pool);
  const TensorPack tensors{{Slot::Src0, problem.a}, {Slot::Dst0, problem.result}};
  return [=] { gemm->run(tensors, *pool); };
}

}  // namespace

Library library_under_test() {
  return {"Muntin " + std::string(version()),
          {
              {"two kernels", Operation::Softmax, softmax_kernels},
              {"Session", Operation::Softmax, softmax_session},
              {"ArithmeticKernel", Operation::Add, add},
              {"GemmLowpMatrixAReductionKernel", Operation::RowSums, row_sums},
              {"Gemm", Operation::Gemm, product<cpu::Gemm>},
              {"GemmLowp", Operation::Lowp, product<cpu::GemmLowp>},
          }};
}

}  // namespace muntin::bench
