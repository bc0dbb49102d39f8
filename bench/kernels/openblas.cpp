/// OpenBLAS. It has no way to pack a constant B ahead of time.

#include <cblas.h>

#include "library.hpp"

namespace muntin::bench {
namespace {

Run gemm(Problem& problem, int threads) {
  openblas_set_num_threads(threads);
  const auto m = static_cast<blasint>(problem.a.shape()[0]);
  const auto k = static_cast<blasint>(problem.a.shape()[1]);
  const auto n = static_cast<blasint>(problem.b.shape()[1]);
  const float* a = problem.a.values<float>().data();
  const float* b = problem.b.values<float>().data();
  float* result = problem.result.values<float>().data();
  if (m == 1) {
    return [=] { cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, b, n, a, 1, 0, result, 1); };
  }
  return [=] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, result, n);
  };
}

}  // namespace

Library library_under_test() {
  return {openblas_get_config(), {{"OpenBLAS", Operation::Gemm, gemm}}};
}

}  // namespace muntin::bench
