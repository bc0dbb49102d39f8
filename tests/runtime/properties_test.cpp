#include "core/tensor_views.hpp"
#include "graph/builder.hpp"
#include "runtime/stages.hpp"
#include "support/expect.hpp"

namespace muntin::test {
namespace {

struct Draw final : ops::Operator {
  explicit Draw(bool is_deterministic) : is_deterministic(is_deterministic) {}

  std::string name() const override { return "Draw"; }
  ops::Properties properties() const override { return {.is_deterministic = is_deterministic}; }
  ops::InfoList infer(const ops::InputViews& inputs) const override { return {inputs.info(0)}; }
  void evaluate(const ops::InputViews& inputs, ops::Results outputs) const override {
    copy_elements(inputs[0], outputs[0]);
  }

  bool is_deterministic;
};

TEST(Properties, OnlyADeterministicOperatorIsComputedBeforeARun) {
  graph::Builder builder;
  const ops::Value constant = builder.add_constant(scalar_tensor(1.0F));
  EXPECT_TRUE(ops::emit(Draw(true), {constant}).is_constant());

  const ops::Value drawn = ops::emit(Draw(false), {constant});
  EXPECT_FALSE(drawn.is_constant());
  builder.add_output(drawn);
  const runtime::Staging staging = runtime::divide_into_stages(std::move(builder).finish());
  EXPECT_EQ(staging.timings, std::vector{runtime::Staging::Timing::InRun});
}

}  // namespace
}  // namespace muntin::test
