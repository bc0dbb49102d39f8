#include "cpu/fusion/chains.hpp"

#include "cpu/fusion/chain_kernel.hpp"
#include "cpu/fusion/step_fusion.hpp"
#include "cpu/kernels/map_kernel.hpp"
#include "cpu/kernels/unary_kernel.hpp"
#include "muntin/cpu/arithmetic_kernel.hpp"

namespace muntin::cpu {
namespace {

using program::Step;

constexpr std::size_t most_links = 16;

bool is_link(const Step& step) {
  const muntin::Kernel* kernel = step.kernel.get();
  return dynamic_cast<const ArithmeticKernel*>(kernel) != nullptr ||
         dynamic_cast<const UnaryKernel*>(kernel) != nullptr ||
         dynamic_cast<const MapKernel*>(kernel) != nullptr;
}

class ChainFusion final : public StepFusion {
 public:
  using StepFusion::StepFusion;

 private:
  std::size_t best_group(std::span<const Step> steps) const override {
    // A few smaller tensors stay in L2 together.
    constexpr Index least_elements = Index{64} << 10;
    if (!is_link(steps[0])) return 1;
    const Shape shape = steps[0].argument(Slot::Dst0).shape();
    if (shape.elements() < least_elements) return 1;
    std::size_t count = 1;
    while (count < std::min(steps.size(), most_links) && is_link(steps[count]) &&
           steps[count].argument(Slot::Dst0).shape() == shape) {
      ++count;
    }
    while (count > 1 && !is_chain(steps.first(count))) --count;
    return count;
  }

  /// Whatever it writes, it reads only position for position.
  bool is_chain(std::span<const Step> steps) const {
    const Operand result = steps.back().argument(Slot::Dst0);
    return std::ranges::all_of(steps, [&](const Step& writer) {
      const Operand written = writer.argument(Slot::Dst0);
      int uses = 0;
      for (const Step& step : steps) {
        for (const auto& [slot, operand] : step.arguments) {
          if (operand.buffer != written.buffer) continue;
          if (operand != written) return false;
          ++uses;
        }
      }
      return written == result || (is_whole_temporary(written) && uses == uses_of(written));
    });
  }

  void add_group(std::span<Step> steps) override {
    const Operand result = steps.back().argument(Slot::Dst0);
    Arguments outer{{Slot::Dst0, result}};
    std::vector<Operand> inner;
    const auto locate = [&](Slot slot, const Operand& operand) -> ChainKernel::Argument {
      const auto held = std::ranges::find(inner, operand);
      const int number = static_cast<int>(held - inner.begin());
      if (held != inner.end()) return {slot, operand.info, std::nullopt, number};
      auto given = std::ranges::find(outer, operand, &Arguments::value_type::second);
      if (given != outer.end()) return {slot, operand.info, given->first};
      if (is_dst(slot)) {
        inner.push_back(operand);
        return {slot, operand.info, std::nullopt, number};
      }
      outer.emplace_back(src_slot(static_cast<int>(outer.size()) - 1), operand);
      return {slot, operand.info, outer.back().first};
    };
    std::vector<ChainKernel::Link> links;
    for (Step& step : steps) {
      ChainKernel::Link& link = links.emplace_back(ChainKernel::Link{take_kernel<Kernel>(step)});
      for (const auto& [slot, operand] : step.arguments) {
        if (slot != EngineKernel::scratch_slot) link.arguments.push_back(locate(slot, operand));
      }
    }
    add_step(steps, std::make_unique<ChainKernel>(std::move(links), result.shape(), threads()),
             outer, overwritable(steps, outer));
  }

  /// The sources that no link needs once one has begun to write the result.
  static std::vector<Slot> overwritable(std::span<const Step> steps, const Arguments& outer) {
    const Step& last = steps.back();
    const auto writes_result = [&](const Step& step) {
      return step.argument(Slot::Dst0) == last.argument(Slot::Dst0);
    };
    std::vector<Slot> slots;
    if (std::ranges::count_if(steps, writes_result) > 1) return slots;
    for (const auto& source : std::span(outer).subspan(1)) {
      const auto is_needed = [&](const auto& argument) {
        return argument.second == source.second &&
               std::ranges::count(last.overwritable, argument.first) == 0;
      };
      if (std::ranges::none_of(last.arguments, is_needed)) slots.push_back(source.first);
    }
    return slots;
  }
};

}  // namespace

void fuse_chains(program::Program& program, Assembler& assembler) {
  ChainFusion(program, assembler).run();
}

}  // namespace muntin::cpu
