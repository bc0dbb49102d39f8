#include "cases.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "muntin/kernels.hpp"

namespace {

using namespace muntin;

enum class Path { Plain, Reshaped, Prepared };

/// Every vector of a buffer to another, and nothing else.
class PlainCopy final : public gles::Kernel {
 public:
  PlainCopy(const gles::Tensor& from, const gles::Tensor& to) : from_(from), to_(to) {
    set_lws_hint({256});
    configure_kernel(from.context(), {"plain copy", R"(
      layout(std430, binding = 0) readonly buffer From { vec4 from[]; };
      layout(std430, binding = 1) writeonly buffer To { vec4 to[]; };
      void main() { if (!is_surplus()) to[position().x] = from[position().x]; })"},
                     Window({from.info().bytes() / 16}));
  }

  std::string name() const override { return "PlainCopy"; }

 private:
  void execute(const Window& window) override {
    unsigned idx = 0;
    add_1D_tensor_argument(idx, from_, 0, window);
    add_1D_tensor_argument(idx, to_, 1, window);
    enqueue(window);
  }

  gles::Tensor from_;
  gles::Tensor to_;
};

double element(const Tensor& tensor, Index at) {
  return tensor.type() == DataType::F32 ? tensor.values<float>()[at]
                                        : static_cast<float>(tensor.values<Half>()[at]);
}

Tensor noise(const Shape& shape, DataType type) {
  static std::minstd_rand engine;
  std::uniform_real_distribution<float> between(-1, 1);
  const Tensor tensor({shape, type});
  if (type == DataType::F32) {
    std::ranges::generate(tensor.values<float>(), [&] { return between(engine); });
  } else {
    std::ranges::generate(tensor.values<Half>(), [&] { return Half(between(engine)); });
  }
  return tensor;
}

/// All NaN.
gles::Tensor poisoned(const gles::Context& context, const Shape& shape, DataType type) {
  const Tensor tensor({shape, type});
  std::memset(tensor.data(), 0xff, tensor.info().bytes());
  return gles::Tensor::copy_of(context, tensor);
}

template <class Kernel>
std::function<void()> runner(const std::shared_ptr<Kernel>& kernel) {
  return [kernel] { kernel->run(kernel->window()); };
}

double copy_error(const Tensor& expected, const gles::Tensor& actual) {
  const bool is_same =
      std::memcmp(actual.read().data(), expected.data(), expected.info().bytes()) == 0;
  return is_same ? 0 : std::numeric_limits<double>::infinity();
}

/// Against float64, at elements all over the result. An element that was not written is a NaN.
double product_error(const Tensor& a, const Tensor& b, const Tensor& product) {
  const Index depth = a.shape()[1];
  const Index columns = b.shape()[1];
  const Index count = product.info().elements();
  for (Index at = 0; at < count; ++at) {
    if (std::isnan(element(product, at))) return std::numeric_limits<double>::infinity();
  }
  std::minstd_rand engine;
  double worst = 0;
  for (int sample = 0; sample < 512; ++sample) {
    const Index at = sample == 0 ? count - 1 : static_cast<Index>(engine()) % count;
    double sum = 0;
    double size = 0;
    for (Index k = 0; k < depth; ++k) {
      const double term =
          element(a, (at / columns * depth) + k) * element(b, (k * columns) + (at % columns));
      sum += term;
      size += std::abs(term);
    }
    const double stored = a.type() == DataType::F16 ? std::abs(sum) * 0x1p-11 : 0;
    const double bound = (std::sqrt(depth) * size * 0x1p-24) + stored;
    worst = std::max(worst, std::abs(element(product, at) - sum) / bound);
  }
  return worst;
}

std::function<void()> multiplier(const gles::Tensor& a, const gles::Tensor& b, gles::Tensor& dst,
                                 Path path) {
  if (path == Path::Prepared) {
    const auto gemm = std::make_shared<gles::Gemm>();
    gemm->configure(a, b, {}, dst);
    gemm->prepare();
    return [gemm] { gemm->run(); };
  }
  const auto multiply = std::make_shared<gles::GemmMatrixMultiplyKernel>();
  if (path == Path::Plain) {
    multiply->configure(a, b, dst, 1, false);
    return runner(multiply);
  }
  const auto interleave = std::make_shared<gles::GemmInterleave4x4Kernel>();
  const auto transpose = std::make_shared<gles::GemmTranspose1xWKernel>();
  gles::Tensor rows;
  gles::Tensor columns;
  interleave->configure(a, rows);
  transpose->configure(b, columns);
  multiply->configure(rows, columns, dst, 1);
  return [steps = std::array{runner(interleave), runner(transpose), runner(multiply)}] {
    for (const auto& step : steps) step();
  };
}

Case product(const std::string& name, const Shape& mnk, DataType type, Path path) {
  return {name + " " + std::string(to_string(type)) + " " + to_string(mnk),
          [=](const gles::Context& context) {
            const Tensor a = noise({mnk[0], mnk[2]}, type);
            const Tensor b = noise({mnk[2], mnk[1]}, type);
            gles::Tensor dst = poisoned(context, {mnk[0], mnk[1]}, type);
            return Job{
                multiplier(gles::Tensor::copy_of(context, a), gles::Tensor::copy_of(context, b),
                           dst, path),
                [=] { return product_error(a, b, dst.read()); },
                2 * static_cast<double>(mnk.elements()),
                static_cast<double>(a.info().bytes() + b.info().bytes() + dst.info().bytes())};
          }};
}

/// The second of two inputs [batches, planes, height, width].
Case concatenation(const Shape& shape, DataType type) {
  return {"concat " + std::string(to_string(type)) + " " + to_string(shape),
          [=](const gles::Context& context) {
            const Tensor input = noise(shape, type);
            const gles::Tensor output =
                poisoned(context, {shape[0], shape[1] + 1, shape[2], shape[3]}, type);
            const auto kernel = std::make_shared<gles::DepthConcatenateKernel>();
            kernel->configure(gles::Tensor::copy_of(context, input), 1, output);
            const gles::Tensor planes = output.view(
                shape[2] * shape[3], input.info().with_strides(output.info().strides()));
            return Job{runner(kernel), [=] { return copy_error(input, planes); }, 0,
                       2 * static_cast<double>(input.info().bytes())};
          }};
}

Case copy(Index elements) {
  return {"copy F32 " + std::to_string(elements), [=](const gles::Context& context) {
            const Tensor input = noise({elements}, DataType::F32);
            const gles::Tensor output = poisoned(context, {elements}, DataType::F32);
            return Job{
                runner(std::make_shared<PlainCopy>(gles::Tensor::copy_of(context, input), output)),
                [=] { return copy_error(input, output); }, 0,
                2 * static_cast<double>(input.info().bytes())};
          }};
}

}  // namespace

std::vector<Case> cases(Index side) {
  using enum DataType;
  const Shape cube{side, side, side};
  const Index planes = std::max<Index>(side * side / 8192, 1);
  return {
      copy(4 * side * side),
      product("plain", cube, F32, Path::Plain),
      product("reshaped", cube, F32, Path::Reshaped),
      product("prepared", cube, F32, Path::Prepared),
      product("plain", cube, F16, Path::Plain),
      product("plain", {side / 4, side / 4, side / 4}, F32, Path::Plain),
      product("plain", {side - 1, side - 1, side - 1}, F32, Path::Plain),
      product("vector", {1, 2 * side, 2 * side}, F32, Path::Plain),
      product("vector", {1, 2 * side, 2 * side}, F16, Path::Plain),
      product("vector", {1, side, side}, F32, Path::Plain),
      concatenation({2, planes, 128, 128}, F32),
      concatenation({2, planes, 127, 127}, F32),
      concatenation({4, planes, 128, 128}, F16),
      concatenation({4, planes, 127, 127}, F16),
  };
}
