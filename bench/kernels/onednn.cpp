/// oneDNN 3, with its primitives made beforehand and B in the layout that it asks for.

#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "library.hpp"

static_assert(DNNL_CPU_RUNTIME == DNNL_RUNTIME_OMP, "The thread count is set through OpenMP");

namespace muntin::bench {
namespace {

using Layout = dnnl::memory::format_tag;

dnnl::engine make_engine(int threads) {
  omp_set_num_threads(threads);
  return {dnnl::engine::kind::cpu, 0};
}

dnnl::memory::desc describe(const Tensor& matrix, Layout layout = Layout::ab) {
  return {{matrix.shape()[0], matrix.shape()[1]}, dnnl::memory::data_type::f32, layout};
}

dnnl::memory wrap(const Tensor& matrix, const dnnl::engine& engine) {
  return {describe(matrix), engine, matrix.data()};
}

Run executed(const dnnl::primitive& primitive, const dnnl::engine& engine,
             const std::unordered_map<int, dnnl::memory>& arguments) {
  return [primitive, engine, arguments, stream = dnnl::stream(engine)]() mutable {
    primitive.execute(stream, arguments);
    stream.wait();
  };
}

Run softmax(Problem& problem, int threads) {
  const dnnl::engine engine = make_engine(threads);
  const dnnl::softmax_forward::primitive_desc plan(
      engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::softmax_accurate,
      describe(problem.a), describe(problem.result), /*axis=*/1);
  return executed(
      dnnl::softmax_forward(plan), engine,
      {{DNNL_ARG_SRC, wrap(problem.a, engine)}, {DNNL_ARG_DST, wrap(problem.result, engine)}});
}

Run gemm(Problem& problem, int threads) {
  const dnnl::engine engine = make_engine(threads);
  const dnnl::matmul::primitive_desc plan(
      engine, describe(problem.a), describe(problem.b, Layout::any), describe(problem.result));
  const dnnl::memory plain = wrap(problem.b, engine);
  const dnnl::memory packed(plan.weights_desc(), engine);
  executed(dnnl::reorder(plain, packed), engine, {{DNNL_ARG_FROM, plain}, {DNNL_ARG_TO, packed}})();
  return executed(dnnl::matmul(plan), engine,
                  {{DNNL_ARG_SRC, wrap(problem.a, engine)},
                   {DNNL_ARG_WEIGHTS, packed},
                   {DNNL_ARG_DST, wrap(problem.result, engine)}});
}

}  // namespace

Library library_under_test() {
  const dnnl::version_t& version = *dnnl::version();
  return {"oneDNN " + std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
              std::to_string(version.patch),
          {{"oneDNN", Operation::Softmax, softmax}, {"oneDNN", Operation::Gemm, gemm}}};
}

}  // namespace muntin::bench
