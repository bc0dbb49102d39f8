#include <map>

#include "kernels/job.hpp"

namespace muntin::test {
namespace {

using cpu::ArithmeticKernel;
using cpu::KernelSelectionType;
using enum DataType;

/// Each row is what its own tier prefers, and a name stands for one function.
template <class Subject, class SelectorOf>
void expect_every_row_is_reachable(const SelectorOf& selector_of) {
  std::map<std::string, decltype(Subject::get_available_kernels()[0].function)> functions;
  for (const auto& row : Subject::get_available_kernels()) {
    SCOPED_TRACE(row.name);
    EXPECT_EQ(functions.emplace(row.name, row.function).first->second, row.function);
    EXPECT_EQ(Subject::get_implementation(selector_of(row), KernelSelectionType::Preferred), &row);
    const auto* supported = Subject::get_implementation(selector_of(row));
    ASSERT_NE(supported, nullptr);
    EXPECT_NE(supported->function, nullptr);
    EXPECT_EQ(supported == &row, row.function != nullptr);
  }
  EXPECT_FALSE(functions.empty());
}

TEST(KernelTables, EveryRowIsTheFirstMatchOfItsOwnSelector) {
  expect_every_row_is_reachable<ArithmeticKernel>([](const cpu::ElementwiseKernel& row) {
    return cpu::ElementwiseSelector{row.type, row.isa, row.operation};
  });
  const auto selector_of = [](const auto& row) { return cpu::KernelSelector{row.type, row.isa}; };
  expect_every_row_is_reachable<cpu::Logits1DMaxKernel>(selector_of);
  expect_every_row_is_reachable<cpu::Logits1DSoftmaxKernel<false>>(selector_of);
  expect_every_row_is_reachable<cpu::Logits1DSoftmaxKernel<true>>(selector_of);
  expect_every_row_is_reachable<cpu::GemmLowpMatrixAReductionKernel>(selector_of);
  expect_every_row_is_reachable<cpu::GemmLowpMatrixBReductionKernel>(selector_of);
}

TEST(KernelTables, WhatNoRowServesGivesNull) {
  const Isa isa = isas().front();
  EXPECT_EQ(ArithmeticKernel::get_implementation({S32, isa, ArithmeticOperation::Power}), nullptr);
  EXPECT_EQ(ArithmeticKernel::get_implementation({F64, isa, ArithmeticOperation::Add}), nullptr);
  EXPECT_EQ(cpu::Logits1DMaxKernel::get_implementation({S32, isa}), nullptr);
  EXPECT_EQ(cpu::Logits1DSoftmaxKernel<true>::get_implementation({QSYMM8, isa}), nullptr);
  EXPECT_EQ(cpu::GemmLowpMatrixAReductionKernel::get_implementation({F32, isa}), nullptr);
}

TEST(KernelTables, AKernelsNameEndsWithTheRowThatItChose) {
  EXPECT_EQ(ArithmeticKernel().name(), "ArithmeticKernel");
  for (const Isa isa : isas()) {
    const auto operation = ArithmeticOperation::Mul;
    const auto* chosen = ArithmeticKernel::get_implementation({F32, isa, operation});
    const std::string row = chosen->name;
    EXPECT_TRUE(row.starts_with(to_string(chosen->isa))) << row;
    EXPECT_EQ(includes(chosen->isa, Isa::Avx2), includes(isa, Isa::Avx2)) << row;
    EXPECT_EQ(configured<ArithmeticKernel>(isa, operation, f32({4}), f32({4}), f32({4}))->name(),
              "ArithmeticKernel/" + row);

    using cpu::Logits1DMaxKernel;
    EXPECT_EQ(
        configured<Logits1DMaxKernel>(isa, f32({4}), f32({1}))->name(),
        text("Logits1DMaxKernel/{}", Logits1DMaxKernel::get_implementation({F32, isa})->name));
  }
}

}  // namespace
}  // namespace muntin::test
