#include <thread>

#include "kernels/gemm_case.hpp"
#include "support/allocations.hpp"

namespace muntin::test {
namespace {

/// What `Gemm` and `GemmLowp` promise alike, on a product that is worth several threads.
template <class Operator>
class GemmOperator : public testing::Test {
 protected:
  static constexpr bool is_lowp = std::is_same_v<Operator, cpu::GemmLowp>;
  using Info = std::conditional_t<is_lowp, cpu::GemmLowpInfo, cpu::GemmInfo>;

  GemmOperator() {
    subject.configure(product.a.info(), product.b.info(), product.addend.info(), product.dst);
  }

  Tensor operand(const Shape& shape) {
    return random_tensor(random_info(is_lowp ? DataType::QASYMM8 : DataType::F32, shape, random),
                         random);
  }
  Tensor run(const GemmCase& operands, bool is_prepared) {
    Tensor result = guarded_tensor(product.dst);
    subject.run(operands.pack(result, is_prepared), pool);
    return result;
  }
  static Tensor fresh_result(const GemmCase& operands) {
    return operands.run<Operator>(Info{}, false, 1);
  }

  Random random;
  GemmCase product{operand({2, 40, 70}), operand({70, 150}),
                   random_tensor(is_lowp ? s32({150}) : f32({150}), random), unset};
  ThreadPool pool{2};
  Operator subject;
};

using Operators = testing::Types<cpu::Gemm, cpu::GemmLowp>;
TYPED_TEST_SUITE(GemmOperator, Operators, );

TYPED_TEST(GemmOperator, ASecondRunAllocatesNothing) {
  const Tensor result = guarded_tensor(this->product.dst);
  for (const bool is_prepared : {false, true}) {
    if (is_prepared) this->subject.prepare(this->product.b, this->pool);
    const TensorPack pack = this->product.pack(result, is_prepared);
    const auto run = [&] { this->subject.run(pack, this->pool); };
    run();
    EXPECT_EQ(count_allocations(run), 0);
  }
}

TYPED_TEST(GemmOperator, AGivenBServesOneRunAndLeavesThePreparedOne) {
  GemmCase other = this->product;
  other.b = random_tensor(other.b.info(), this->random);
  this->subject.prepare(this->product.b, this->pool);
  EXPECT_TRUE(same_bits(this->run(other, false), this->fresh_result(other)));
  EXPECT_TRUE(same_bits(this->run(other, true), this->fresh_result(this->product)));
  this->subject.prepare(other.b, this->pool);
  EXPECT_TRUE(same_bits(this->run(other, true), this->fresh_result(other)));
}

TYPED_TEST(GemmOperator, AMoveTakesThePreparedBAlong) {
  this->subject.prepare(this->product.b, this->pool);
  TypeParam moved = std::move(this->subject);
  EXPECT_TRUE(throws([&] { this->run(this->product, true); }, "not configured"));
  this->subject = std::move(moved);
  EXPECT_TRUE(same_bits(this->run(this->product, true), this->fresh_result(this->product)));
}

TYPED_TEST(GemmOperator, CallsFromSeveralThreadsTakeTurns) {
  std::array products{this->product, this->product};
  products[1].a = random_tensor(products[0].a.info(), this->random);
  products[1].b = random_tensor(products[0].b.info(), this->random);
  const std::array results{guarded_tensor(products[0].dst), guarded_tensor(products[1].dst)};
  const auto keep_running = [&](int i) {
    for (int run = 0; run < 10; ++run) this->subject.run(products[i].pack(results[i]), this->pool);
  };
  std::thread other(keep_running, 1);
  keep_running(0);
  other.join();
  for (const int i : {0, 1}) EXPECT_TRUE(same_bits(results[i], this->fresh_result(products[i])));
}

TYPED_TEST(GemmOperator, AMissingOrMismatchedTensorIsAnError) {
  const auto run_with = [&](Tensor GemmCase::* member, const Tensor& tensor) {
    GemmCase changed = this->product;
    changed.*member = tensor;
    return status_of([&] { this->run(changed, false); });
  };
  const Tensor wrong = this->operand({3, 3});
  EXPECT_TRUE(says(run_with(&GemmCase::a, wrong), "src 0 is"));
  EXPECT_TRUE(says(run_with(&GemmCase::b, wrong), "src 1 is"));
  EXPECT_TRUE(says(run_with(&GemmCase::addend, {}), "src 2 is missing"));
  EXPECT_TRUE(throws([&] { this->subject.prepare(wrong, this->pool); }, "configured for"));
  EXPECT_TRUE(throws([&] { this->run(this->product, true); }, "prepare"));
  EXPECT_TRUE(throws([&] { TypeParam().prepare(wrong, this->pool); }, "not configured"));
  EXPECT_TRUE(same_bits(this->run(this->product, false), this->fresh_result(this->product)));
}

}  // namespace
}  // namespace muntin::test
