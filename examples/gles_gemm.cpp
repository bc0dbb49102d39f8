// A GEMM on the GPU: once with gles::Gemm, and once from the kernels themselves.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

#include <muntin/kernels.hpp>

using namespace muntin;

int main() try {
  if (gles::adapters().empty()) {
    std::cerr << "There is no OpenGL ES 3.1 adapter.\n";
    return 77;
  }
  const gles::Context context = gles::Context::shared();
  const std::vector<float> a_values{1, 2, 3, 4, 5, 6};
  const std::vector<float> b_values{7, 8, 9, 10, 11, 12};
  const auto a = gles::Tensor::copy_of(context, {a_values.data(), {2, 3}});
  const auto b = gles::Tensor::copy_of(context, {b_values.data(), {3, 2}});

  // An empty output is allocated by configure. A run only enqueues.
  gles::Tensor by_operator;
  gles::Gemm gemm;
  gemm.configure(a, b, {}, by_operator, {.alpha = 0.5F});
  gemm.run();

  gles::Tensor a_panels;
  gles::Tensor b_panels;
  gles::Tensor by_kernels;
  gles::GemmInterleave4x4Kernel interleave;
  gles::GemmTranspose1xWKernel transpose;
  gles::GemmMatrixMultiplyKernel multiply;
  interleave.configure(a, a_panels);
  transpose.configure(b, b_panels);
  multiply.configure(a_panels, b_panels, by_kernels, 0.5F, true, {.m = 2, .n = 2, .k = 3});
  interleave.run(interleave.window());
  transpose.run(transpose.window());
  multiply.run(multiply.window());

  std::cout << multiply.name() << " ran on " << context.adapter().renderer << '\n';
  const auto is_right = [](const gles::Tensor& product) {
    const Tensor result = product.read();  // Waits.
    return std::ranges::equal(result.values<float>(), std::vector<float>{29, 32, 69.5F, 77});
  };
  return is_right(by_operator) && is_right(by_kernels) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
