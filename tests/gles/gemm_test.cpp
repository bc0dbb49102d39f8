#include <algorithm>
#include <cmath>

#include "gles/job.hpp"

namespace muntin::test {
namespace {

using enum DataType;

testing::AssertionResult gives(gles::Gemm& gemm, const gles::Tensor& dst,
                               const Expected& expected) {
  gemm.run();
  const auto verdict = matches(dst.read(), expected);
  return verdict ? has_untouched_surroundings(dst) : verdict;
}

/// Configures a `Gemm` on a new dst, and runs it.
testing::AssertionResult is_right(Maker& maker, const gles::Tensor& a, const gles::Tensor& b,
                                  const gles::Tensor& c, const gles::GemmInfo& info) {
  const Expected expected =
      product_of(a.read(), b.read(), c.info().empty() ? Tensor() : c.read(), info);
  gles::Tensor dst = maker.output(expected.shape);
  gles::Gemm gemm;
  gemm.configure(a, b, c, dst, info);
  return gives(gemm, dst, expected);
}

TEST(GlesGemm, EitherFactorMayBeTransposed) {
  for (const DataType type : float_types) {
    Maker maker{type, type == F16};
    for (const bool transpose_a : {false, true}) {
      for (const bool transpose_b : {false, true}) {
        if (type == F16 && !(transpose_a && transpose_b)) continue;  // Each is a shader to compile.
        for (const Index m : {Index{1}, 32 + maker.size(16)}) {
          const Shape sizes{32 + maker.size(16), maker.size(40)};
          const auto a = maker.input(transpose_a ? Shape{2, sizes[1], m} : Shape{2, m, sizes[1]});
          const auto b = maker.input(transpose_b ? sizes : Shape{sizes[1], sizes[0]});
          EXPECT_TRUE(is_right(maker, a, b, {}, {1.5F, 0, transpose_a, transpose_b}));
        }
      }
    }
  }
}

TEST(GlesGemm, CBroadcastsToTheResult) {
  for (const DataType type : float_types) {
    Maker maker{type, true};
    const auto a = maker.input({2, 3, 5, 9});
    const auto b = maker.input({3, 9, 7});
    for (const Shape& c : {Shape{}, {1}, {7}, {5, 1}, {5, 7}, {3, 1, 7}, {2, 1, 5, 7}}) {
      EXPECT_TRUE(is_right(maker, a, b, maker.input(c), {.alpha = 0.5F, .beta = -2}))
          << to_string(c);
    }
  }
}

TEST(GlesGemm, DstMayBeC) {
  for (const DataType type : float_types) {
    for (const Index k : {9, 2000}) {
      Maker maker{type, true};
      const auto a = maker.input({5, k});
      const auto b = maker.input({k, 7});
      gles::Tensor c = maker.input({5, 7});
      gles::Gemm gemm;
      gemm.configure(a, b, c, c, {.beta = 3});
      for (int run = 0; run < 2; ++run) {
        EXPECT_TRUE(gives(gemm, c, product_of(a.read(), b.read(), c.read(), {.beta = 3})));
      }
    }
  }
}

TEST(GlesGemm, CIsNotReadIfBetaIsZero) {
  Maker maker{F32, true};
  const auto a = maker.input({5, 9});
  const auto b = maker.input({9, 7});
  gles::Tensor nans = maker.output({5, 7});
  gles::Gemm gemm;
  gemm.configure(a, b, nans, nans, {.beta = 0});
  EXPECT_TRUE(gives(gemm, nans, product_of(a.read(), b.read())));
}

TEST(GlesGemm, ZeroSizesLeaveOnlyBetaTimesC) {
  Maker maker{F32, true};
  for (const Shape& mnk : {Shape{5, 7, 0}, {1, 7, 0}, {40, 40, 0}, {0, 7, 3}, {5, 0, 3}}) {
    const auto a = maker.input({mnk[0], mnk[2]});
    const auto b = maker.input({mnk[2], mnk[1]});
    EXPECT_TRUE(is_right(maker, a, b, maker.input({mnk[1]}), {.beta = 2})) << to_string(mnk);
  }
}

TEST(GlesGemm, TheActivationComesLastEvenWhereKIsSplit) {
  Maker maker{F32, true};
  const gles::GemmInfo info{.alpha = 0.125F, .beta = 2, .activation = Activation::clamp(-5, 9)};
  for (const Index k : {9, 2000}) {
    const auto a = maker.input({5, k});
    const auto b = maker.input({k, 7});
    const auto c = maker.input({7});
    Expected expected = product_of(a.read(), b.read(), c.read(), info);
    for (double& value : expected.values) value = std::clamp(value, -5.0, 9.0);
    gles::Tensor dst = maker.output({5, 7});
    gles::Gemm gemm;
    gemm.configure(a, b, c, dst, info);
    EXPECT_TRUE(gives(gemm, dst, expected));
  }
}

TEST(GlesGemm, BIsReadInEachRunUntilItIsPrepared) {
  // One target multiplies the matrices as they are, and the other reshapes them.
  for (const GpuTarget target : {GpuTarget::Generic, GpuTarget::Valhall}) {
    gles::ContextOptions options = usual_options();
    options.target = target;
    const gles::Context context(options);
    for (const DataType type : float_types) {
      Maker maker{type, true, Random(), context};
      const auto a = maker.input({type == F32 ? 35 : 1, 9});
      const auto b = maker.input({2, 9, 37});
      const auto change = [&](const gles::Tensor& factor) {
        factor.write(random_tensor(factor.info(), maker.random));
      };
      gles::Tensor dst = maker.output({2, a.shape()[0], 37});
      gles::Gemm gemm;
      gemm.configure(a, b, {}, dst);
      gemm.run();
      change(b);
      const Tensor constant = b.read();
      EXPECT_TRUE(gives(gemm, dst, product_of(a.read(), constant)));

      gemm.prepare();
      poison_buffer(b);
      change(a);
      EXPECT_TRUE(gives(gemm, dst, product_of(a.read(), constant)));
      EXPECT_TRUE(throws([&] { gemm.prepare(); }, "Gemm: B is prepared already"));
    }
  }
}

TEST(GlesGemm, AMoveTakesTheConfigurationAlong) {
  static_assert(!std::is_copy_constructible_v<gles::Gemm>);
  Maker maker{F32, true};
  const auto a = maker.input({5, 9});
  const auto b = maker.input({9, 7});
  gles::Tensor dst = maker.output({5, 7});
  gles::Gemm first;
  first.configure(a, b, {}, dst);
  gles::Gemm second;
  EXPECT_TRUE(throws([&] { second.run(); }, "Gemm: the operator is not configured"));
  EXPECT_TRUE(throws([&] { second.prepare(); }, "Gemm: the operator is not configured"));
  second = std::move(first);
  EXPECT_TRUE(gives(second, dst, product_of(a.read(), b.read())));
}

}  // namespace
}  // namespace muntin::test
