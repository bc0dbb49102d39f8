#include <cmath>

#include "kernels/gemm_case.hpp"

namespace muntin::test {
namespace {

using cpu::GemmInfo;
using Function = Activation::Function;
using enum DataType;

/// None of these has a slope above 1, so none enlarges an error.
constexpr std::array activations{Activation::relu(), Activation::clamp(-0.5F, 1.5F),
                                 Activation{Function::LeakyRelu, 0.125F},
                                 Activation{Function::Sigmoid}, Activation{Function::Tanh}};

double activated(const Activation& activation, double x) {
  switch (activation.function) {
    case Function::Clamp: return std::clamp<double>(x, activation.alpha, activation.beta);
    case Function::LeakyRelu: return x < 0 ? activation.alpha * x : x;
    case Function::Sigmoid: return 1 / (1 + std::exp(-x));
    case Function::Tanh: return std::tanh(x);
    default: return x;
  }
}

Tensor random_operand(DataType type, const Shape& shape, Random& random) {
  return random_tensor(random_info(type, shape, random), random, 1);
}

GemmCase random_gemm(DataType type, const GemmShapes& shapes, Random& random) {
  return {random_operand(type, shapes.a, random),
          random_operand(type, shapes.b, random),
          {},
          random_info(type, shapes.dst, random)};
}

Tensor run(const GemmCase& product, const GemmInfo& info, bool prepare = false) {
  return product.run<cpu::Gemm>(info, prepare, 1);
}

testing::AssertionResult is_right(const Tensor& dst, const GemmCase& product,
                                  const GemmInfo& info) {
  const auto [sums, magnitudes] = product.reference(info.transpose_a, info.transpose_b);
  const Tensor& c = product.addend;
  const std::vector<double> addends = c.info().empty() || info.beta == 0
                                          ? std::vector<double>(sums.size())
                                          : expanded(stored_values(c), c.shape(), dst.shape());
  const std::vector<double> stored = stored_values(dst);
  // K roundings in the sum, and one each for alpha, beta and the addition.
  const Index roundings = product.a.shape()[info.transpose_a ? -2 : -1] + 3;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double exact =
        activated(info.activation, (info.alpha * sums[i]) + (info.beta * addends[i]));
    const double magnitude =
        (std::abs(info.alpha) * magnitudes[i]) + std::abs(info.beta * addends[i]);
    double bound = roundings * unit_roundoff * magnitude;
    if (!info.activation.is_identity()) bound += 1e-6 * std::max(std::abs(exact), 1.0);
    if (dst.type() == F16) bound += (0x1p-11 * (std::abs(exact) + bound)) + 0x1p-25;
    if (auto verdict = is_within(bound, stored[i], exact); !verdict) {
      return verdict << text(" at element {} of {} times {}", i, product.a.info(),
                             product.b.info());
    }
  }
  return testing::AssertionSuccess();
}

/// Calls `check(type, info, random)` for both types on every tier.
void for_each_variant(const std::function<void(DataType, GemmInfo, Random&)>& check) {
  on_every_tier([&](Isa isa, Random& random) {
    for (const DataType type : {F32, F16}) check(type, {.isa = isa}, random);
  });
}

TEST(Gemm, RandomGemmsMatchFloat64) {
  for_each_variant([](DataType type, GemmInfo info, Random& random) {
    for (int trial = 0; trial < 120; ++trial) {
      info.alpha = random.among({1.0F, 1.0F, -0.3F, 0.0F});
      info.beta = random.among({1.0F, 1.0F, 1.7F, 0.0F});
      info.transpose_a = random.coin();
      info.transpose_b = random.coin();
      info.activation = random.coin() ? Activation{} : activations[trial % activations.size()];
      GemmShapes shapes({random.between(1, 14), random.between(1, 40), random.between(1, 20)},
                        info.transpose_a, info.transpose_b);
      shapes.add_random_batches(random);
      GemmCase product = random_gemm(type, shapes, random);
      if (random.coin()) {
        product.addend = random_operand(type, randomly_narrowed(shapes.dst, random), random);
      }
      ASSERT_TRUE(is_right(run(product, info, random.coin()), product, info)) << "trial " << trial;
    }
  });
}

TEST(Gemm, SizesBeyondOneBlockMatchFloat64) {
  for_each_variant([](DataType type, GemmInfo info, Random& random) {
    for (const GemmSize& size : large_sizes) {
      for (const bool is_plain : {true, false}) {
        info.alpha = is_plain ? 1 : 0.75F;
        info.beta = is_plain ? 1 : -2;
        info.transpose_a = info.transpose_b = !is_plain;
        info.activation = is_plain ? activations[0] : activations[2];
        const GemmShapes shapes(size, info.transpose_a, info.transpose_b);
        GemmCase product = random_gemm(type, shapes, random);
        product.addend = random_operand(type, is_plain ? Shape{size.n} : shapes.dst, random);
        ASSERT_TRUE(is_right(run(product, info), product, info));
      }
    }
  });
}

TEST(Gemm, MoreUnfinishedSumsThanTheScratchHoldsMatchFloat64) {
  on_every_tier([](Isa isa, Random& random) {
    const GemmCase product = random_gemm(F16, {{187, 179, 1031}, false, false}, random);
    EXPECT_TRUE(is_right(run(product, {.isa = isa}), product, {}));
  });
}

TEST(Gemm, CBroadcastsFromEveryShape) {
  const std::vector<Shape> shapes{{},      {1},       {19},       {1, 19},   {7, 1},
                                  {7, 19}, {2, 1, 1}, {2, 1, 19}, {2, 7, 1}, {2, 7, 19}};
  for_each_variant([&](DataType type, GemmInfo info, Random& random) {
    for (const Shape& shape : shapes) {
      const GemmCase product{
          random_operand(type, {2, 7, 5}, random), random_operand(type, {5, 19}, random),
          random_operand(type, shape, random), random_info(type, {2, 7, 19}, random)};
      for (const float beta : {1.0F, -0.5F}) {
        info.beta = beta;
        ASSERT_TRUE(is_right(run(product, info), product, info)) << to_string(shape);
      }
    }
  });
}

TEST(Gemm, TheResultMayReplaceC) {
  for_each_variant([](DataType type, GemmInfo info, Random& random) {
    for (const GemmSize& size : {GemmSize{7, 19, 5}, {1, 19, 5}, {7, 19, 2051}}) {
      for (const float beta : {1.0F, 0.5F}) {
        info.beta = beta;
        GemmCase product = random_gemm(type, {size, false, false}, random);
        product.addend = random_tensor(product.dst, random);
        const Tensor expected = run(product, info);

        cpu::Gemm gemm;
        gemm.configure(product.a.info(), product.b.info(), product.addend.info(), product.dst,
                       info);
        ThreadPool pool(1);
        gemm.run(product.pack(product.addend), pool);
        ASSERT_TRUE(same_bits(product.addend, expected));
      }
    }
  });
}

TEST(Gemm, CIsNotReadIfBetaIsZero) {
  for_each_variant([](DataType type, GemmInfo info, Random& random) {
    info.beta = 0;
    GemmCase product = random_gemm(type, {{7, 19, 5}, false, false}, random);
    for (const Shape& shape : {Shape{19}, Shape{7, 19}}) {
      product.addend =
          tensor_of({shape, type}, std::vector<double>(shape.elements(), not_a_number));
      EXPECT_TRUE(is_right(run(product, info), product, info));
    }
  });
}

TEST(Gemm, WithNoDepthTheResultIsTheActivationOfC) {
  for_each_variant([](DataType type, GemmInfo info, Random& random) {
    GemmCase product = random_gemm(type, {{7, 19, 0}, false, false}, random);
    EXPECT_EQ(stored_values(run(product, info)), std::vector(7 * 19, 0.0));
    info.beta = 2;
    info.activation = Activation::relu();
    product.addend = random_operand(type, {7, 19}, random);
    EXPECT_TRUE(is_right(run(product, info, true), product, info));
  });
}

TEST(Gemm, AnEmptyResultIsFilledInAndMayHaveNoElements) {
  const auto result_of = [](const Shape& a, const Shape& b) {
    return run({guarded_tensor(f32(a)), guarded_tensor(f32(b)), {}, unset}, {}).info();
  };
  EXPECT_EQ(result_of({2, 1, 3, 4}, {5, 4, 6}), f32({2, 5, 3, 6}));
  EXPECT_EQ(result_of({0, 4}, {4, 6}), f32({0, 6}));
  EXPECT_EQ(result_of({3, 4}, {4, 0}), f32({3, 0}));
  EXPECT_EQ(result_of({0, 3, 4}, {4, 6}), f32({0, 3, 6}));
}

TEST(Gemm, F16IsSummedInF32) {
  // In F16 the sum would stall at 2048, where adding 1 rounds back down.
  const std::vector<double> ones(3000, 1);
  const GemmCase product{
      tensor_of({{1, 3000}, F16}, ones), tensor_of({{3000, 1}, F16}, ones), {}, unset};
  for (const Isa isa : isas()) EXPECT_EQ(stored_values(run(product, {.isa = isa}))[0], 3000);
}

TEST(Gemm, NeitherThreadsNorPreparingChangeABit) {
  for_each_variant([](DataType type, const GemmInfo& info, Random& random) {
    for (const GemmSize& size : threaded_sizes) {
      GemmCase product = random_gemm(type, {size, false, false}, random);
      product.addend = random_operand(type, {size.n}, random);
      const Tensor expected = run(product, info);
      for (const int threads : {2, 3, 7}) {
        ASSERT_TRUE(same_bits(product.run<cpu::Gemm>(info, threads == 3, threads), expected));
      }
    }
  });
}

}  // namespace
}  // namespace muntin::test
