#include <gtest/gtest.h>

#include "core/nibbles.hpp"
#include "muntin/kernels.hpp"
#include "support/allocations.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

/// Weights whose products with whole numbers are exact.
struct WholeWeights {
  static constexpr Index depth = 70;
  static constexpr Index columns = 21;
  static constexpr Index blocks = 3;

  WholeWeights(int bits, Random& random)
      : bits(bits),
        values(guarded_tensor({{columns, depth * bits / 8}, DataType::U8})),
        scales(guarded_tensor({{columns, blocks}, DataType::F32})),
        zero_points(guarded_tensor({{columns, ((blocks * bits) + 7) / 8}, DataType::U8})) {
    for (const Tensor* bytes : {&values, &zero_points}) {
      for (auto& byte : bytes->values<std::uint8_t>()) byte = random.between(0, 255);
    }
    for (float& scale : scales.values<float>()) scale = static_cast<float>(random.between(-2, 2));
  }

  float at(Index k, Index n) const {
    const auto field = [&](const Tensor& bytes, Index position) {
      return packed_value_at(&bytes.values<std::uint8_t>()[n * bytes.shape()[1]], position, bits);
    };
    return scales.values<float>()[(n * blocks) + (k / 32)] *
           static_cast<float>(field(values, k) - field(zero_points, k / 32));
  }

  cpu::BlockWeights<TensorInfo> infos() const {
    return {values.info(), scales.info(), zero_points.info()};
  }

  int bits;
  Tensor values;
  Tensor scales;
  Tensor zero_points;
};

TEST(BlockGemm, KeepsItsWeightsForOtherRowsAndTiers) {
  Random random;
  ThreadPool pool(2);
  for (const int bits : {4, 8}) {
    const WholeWeights b(bits, random);
    cpu::BlockGemm gemm;
    bool is_prepared = false;
    for (const Isa isa : isas()) {
      for (const auto& [rows, may_quantize] :
           {std::pair<Index, bool>{1, false}, {9, false}, {1, true}, {9, true}}) {
        const Tensor a = guarded_tensor({{rows, WholeWeights::depth}, DataType::F32});
        for (Index i = 0; i < a.info().elements(); ++i) {
          a.values<float>()[i] =
              static_cast<float>(i % WholeWeights::depth % 32 == 0 ? 127 : random.between(-9, 9));
        }
        const Tensor bias = make_tensor<float>({WholeWeights::columns},
                                               std::vector<float>(WholeWeights::columns, 5));
        TensorInfo info;
        gemm.configure(a.info(), b.infos(), bias.info(), info,
                       {.bits = bits, .may_quantize_a = may_quantize, .isa = isa});
        if (!std::exchange(is_prepared, true))
          gemm.prepare({b.values, b.scales, b.zero_points}, pool);
        const Tensor dst = guarded_tensor(info);
        const TensorPack tensors{{Slot::Src0, a}, {Slot::Src2, bias}, {Slot::Dst0, dst}};
        gemm.run(tensors, pool);
        EXPECT_EQ(count_allocations([&] { gemm.run(tensors, pool); }), 0);
        for (Index i = 0; i < info.elements(); ++i) {
          float sum = 5;
          for (Index k = 0; k < WholeWeights::depth; ++k) {
            sum += a.values<float>()[(i / WholeWeights::columns * WholeWeights::depth) + k] *
                   b.at(k, i % WholeWeights::columns);
          }
          ASSERT_EQ(dst.values<float>()[i], sum) << to_string(isa) << " " << rows;
        }
      }
    }
  }
}

TEST(BlockGemm, RefusesWhatDoesNotFit) {
  Random random;
  const WholeWeights b(4, random);
  const TensorInfo a({2, WholeWeights::depth}, DataType::F32);
  EXPECT_TRUE(cpu::BlockGemm::validate(a, b.infos(), {}, {}).ok());
  for (const cpu::BlockGemmInfo& info :
       {cpu::BlockGemmInfo{.bits = 8}, {.bits = 3}, {.block_size = 16}, {.block_size = 24}}) {
    EXPECT_FALSE(cpu::BlockGemm::validate(a, b.infos(), {}, {}, info).ok());
  }
  EXPECT_FALSE(cpu::BlockGemm::validate({{2, 64}, DataType::F32}, b.infos(), {}, {}).ok());
  EXPECT_FALSE(cpu::BlockGemm::validate(a, {}, {}, {}).ok());
  EXPECT_FALSE(cpu::BlockGemm::validate(a, b.infos(), a, {}).ok());
  EXPECT_FALSE(cpu::BlockGemm::validate(a, b.infos(), {}, a).ok());

  cpu::BlockGemm gemm;
  ThreadPool pool(1);
  TensorInfo dst;
  gemm.configure(a, b.infos(), {}, dst);
  EXPECT_THROW(gemm.run({{Slot::Src0, Tensor(a)}, {Slot::Dst0, Tensor(dst)}}, pool), Error);
  EXPECT_THROW(gemm.prepare({b.values, b.scales}, pool), Error);
}

}  // namespace
}  // namespace muntin::test
