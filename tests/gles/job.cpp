#include "gles/job.hpp"

#include <cmath>

#include "core/math.hpp"
#include "muntin/gles/depth_concatenate_kernel.hpp"

namespace muntin::test {
namespace {

Shape batch_of(const Shape& shape) { return subshape(shape, 0, shape.rank() - 2); }

/// From [..., lines, K], by the index formula.
Expected panels_from(const ConstTensorView& lines, Index panel) {
  const Index count = lines.shape()[-2];
  const Index depth = lines.shape()[-1];
  const Index panels = ceil_div(count, panel);
  Expected expected{concatenated(batch_of(lines.shape()), {panels, panel * depth})};
  expected.values.resize(expected.shape.elements());
  expected.bounds = expected.values;
  const std::vector<double> values = stored_values(lines);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index line = i / depth % count;
    const Index row = (i / depth / count * panels) + (line / panel);
    expected.values[(((row * depth) + (i % depth)) * panel) + (line % panel)] = values[i];
  }
  return expected;
}

TensorView transposed_if(bool is_transposed, const ConstTensorView& matrix) {
  return {const_cast<void*>(matrix.data()),
          is_transposed ? matrix_transposed(matrix.info()) : matrix.info()};
}

template <class Reshape>
Job reshape_job(Maker& maker, const gles::Tensor& input, int multiplier) {
  constexpr bool is_b = std::is_same_v<Reshape, gles::GemmTranspose1xWKernel>;
  const Index panel = Index{multiplier} * (is_b ? 16 / element_size(input.type()) : 4);
  Expected expected = panels_from(transposed_if(is_b, input.read()), panel);
  gles::Tensor output = maker.output(expected.shape);
  auto kernel = std::make_unique<Reshape>();
  kernel->configure(input, output, multiplier);
  return {std::move(kernel), output, std::move(expected)};
}

template <class Reshape>
gles::Tensor panels_by(Maker& maker, const gles::Tensor& input, int multiplier) {
  const Job job = reshape_job<Reshape>(maker, input, multiplier);
  job.kernel->run(job.kernel->window());
  return job.output;
}

}  // namespace

gles::Tensor Maker::output(const Shape& shape) {
  const TensorInfo dense(shape, type);
  if (!is_ragged) return poisoned(dense, random.among<Index>({0, 8, 264}), context);
  return poisoned(with_random_gaps(dense, random), random.among<Index>({1, 3, 261}), context);
}

gles::Tensor Maker::input(const Shape& shape) {
  const gles::Tensor tensor = output(shape);
  tensor.write(random_tensor({shape, type}, random));
  return tensor;
}

Index Maker::size(Index most) {
  return is_ragged ? random.between(2, most) : 8 * random.between(1, most / 8);
}

Tensor Job::run(const std::vector<Window>& parts) const {
  poison_buffer(output);
  for (const Window& part : parts) kernel->run(part);
  return output.read();
}

testing::AssertionResult Job::is_right() const {
  auto verdict = matches(run(), expected);
  if (verdict) verdict = has_untouched_surroundings(output);
  return verdict << ", by " << kernel->name();
}

Expected product_of(const ConstTensorView& a, const ConstTensorView& b, const ConstTensorView& c,
                    const gles::GemmInfo& info) {
  const TensorView left = transposed_if(info.transpose_a, a);
  const TensorView right = transposed_if(info.transpose_b, b);
  const Index m = left.shape()[-2];
  const Index n = right.shape()[-1];
  const Index k = left.shape()[-1];
  const Shape batch = broadcast(batch_of(a.shape()), batch_of(b.shape()));
  const auto spread = [&](const ConstTensorView& tensor, const Shape& matrix) {
    return expanded(stored_values(tensor), tensor.shape(), concatenated(batch, matrix));
  };
  const std::vector<double> x = spread(left, {m, k});
  const std::vector<double> y = spread(right, {k, n});
  const std::vector<double> z = c.info().empty() ? std::vector<double>() : spread(c, {m, n});

  Expected expected{concatenated(batch, {m, n})};
  for (Index i = 0; i < expected.shape.elements(); ++i) {
    double sum = z.empty() ? 0 : info.beta * z[i];
    double magnitude = std::abs(sum);
    for (Index step = 0; step < k; ++step) {
      const double term =
          info.alpha * x[(i / n * k) + step] * y[(((i / n / m * k) + step) * n) + (i % n)];
      sum += term;
      magnitude += std::abs(term);
    }
    // OpenGL ES may round either way, which doubles the usual error, and may flush subnormals.
    const double error = static_cast<double>(k + 3) * 2 * unit_roundoff * magnitude;
    const double narrowing = (0x1p-11 * (std::abs(sum) + error)) + 0x1p-14;
    expected.values.push_back(sum);
    expected.bounds.push_back(error + (a.type() == DataType::F16 ? narrowing : 0));
  }
  return expected;
}

Job interleave_job(Maker& maker, const Shape& shape, int multiplier) {
  return reshape_job<gles::GemmInterleave4x4Kernel>(maker, maker.input(shape), multiplier);
}

Job transpose_job(Maker& maker, const Shape& shape, int multiplier) {
  return reshape_job<gles::GemmTranspose1xWKernel>(maker, maker.input(shape), multiplier);
}

Job concatenate_job(Maker& maker, const Shape& shape, unsigned before, unsigned after) {
  const gles::Tensor input = maker.input(shape);
  Shape deeper = shape;
  deeper[-3] += before + after;
  const gles::Tensor output = maker.output(deeper);
  auto kernel = std::make_unique<gles::DepthConcatenateKernel>();
  kernel->configure(input, before, output);
  const Region planes = slab(output.info(), -3, before, shape[-3]);
  return {std::move(kernel), output.view(planes.offset, planes.info), exactly(input.read())};
}

Job multiply_job(Maker& maker, const gles::Tensor& a, const gles::Tensor& b,
                 const Multiplication& how) {
  Expected expected = product_of(a.read(), b.read(), {}, {.alpha = how.alpha});
  gles::Tensor output = maker.output(expected.shape);
  auto kernel = std::make_unique<gles::GemmMatrixMultiplyKernel>();
  if (how.is_reshaped) {
    const Shape sizes =
        how.omits_sizes ? Shape{0, 0, 0} : Shape{a.shape()[-2], b.shape()[-1], a.shape()[-1]};
    const auto left = panels_by<gles::GemmInterleave4x4Kernel>(maker, a, how.height_multiplier);
    const auto right = panels_by<gles::GemmTranspose1xWKernel>(maker, b, how.width_multiplier);
    kernel->configure(left, right, output, how.alpha, true,
                      {sizes[0], sizes[1], sizes[2], how.width_multiplier, how.height_multiplier});
  } else {
    kernel->configure(a, b, output, how.alpha, false);
  }
  return {std::move(kernel), output, std::move(expected)};
}

Job multiply_job(Maker& maker, const Shape& a, const Shape& b, const Multiplication& how) {
  const gles::Tensor left = maker.input(a);
  return multiply_job(maker, left, maker.input(b), how);
}

}  // namespace muntin::test
