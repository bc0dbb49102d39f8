#include "runtime/memory_plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "core/math.hpp"
#include "core/memory.hpp"

namespace muntin::runtime {
namespace {

using program::Buffer;
using program::Operand;
using program::Program;
using program::Step;

/// How many neighbours `place_blocks` may look at: so many to begin with, and so many more for each
/// block. Real models stay far below that.
constexpr Index first_allowance = Index{1} << 20;
constexpr Index allowance_per_block = 128;

std::vector<int> indices(std::size_t count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// Most of a program's buffers are constants, and take no room.
std::vector<int> blocks_with_bytes(std::span<const Lifetime> blocks) {
  std::vector<int> found = indices(blocks.size());
  std::erase_if(found, [&](int block) { return blocks[block].bytes == 0; });
  return found;
}

/// Finds the placed blocks that are alive together with another, without looking at the rest: a
/// binary tree over the blocks by their first step, each node holding the latest last step below.
class PlacedBlocks {
 public:
  explicit PlacedBlocks(std::span<const Lifetime> blocks)
      : blocks_(blocks),
        by_first_(blocks_with_bytes(blocks)),
        leaf_of_(blocks.size()),
        leaves_(std::bit_ceil(by_first_.size())),
        latest_(2 * leaves_, -1) {
    std::ranges::sort(by_first_, {}, [&](int block) { return blocks[block].first; });
    for (std::size_t leaf = 0; leaf < by_first_.size(); ++leaf) leaf_of_[by_first_[leaf]] = leaf;
  }

  void add(int block) {
    placed_.push_back(block);
    for (std::size_t node = leaves_ + leaf_of_[block]; node > 0; node /= 2) {
      latest_[node] = std::max(latest_[node], blocks_[block].last);
    }
  }

  void clear() {
    for (const int block : placed_) {
      for (std::size_t node = leaves_ + leaf_of_[block]; node > 0; node /= 2) latest_[node] = -1;
    }
    placed_.clear();
  }

  void find_overlaps(const Lifetime& life, std::vector<int>& found, std::size_t node = 1) const {
    if (latest_[node] < life.first) return;
    const std::size_t leftmost = (node * (leaves_ / std::bit_floor(node))) - leaves_;
    if (blocks_[by_first_[leftmost]].first > life.last) return;
    if (node >= leaves_) return found.push_back(by_first_[leftmost]);
    find_overlaps(life, found, 2 * node);
    find_overlaps(life, found, (2 * node) + 1);
  }

 private:
  std::span<const Lifetime> blocks_;
  std::vector<int> by_first_;
  std::vector<std::size_t> leaf_of_;
  std::size_t leaves_;
  std::vector<int> latest_;
  std::vector<int> placed_;
};

/// Whether the step touches `source`'s buffer only as `source`, and only in overwritable slots.
bool may_overwrite(const Step& step, const Operand& source) {
  return std::ranges::all_of(step.arguments, [&](const auto& argument) {
    const auto& [slot, operand] = argument;
    return operand.buffer != source.buffer ||
           (operand == source && std::ranges::count(step.overwritable, slot) > 0);
  });
}

std::vector<Lifetime> lifetimes_of(const Program& program, Device device) {
  std::vector<Lifetime> lives(program.buffers.size());
  for (int step = 0; step < std::ssize(program.steps); ++step) {
    for (const auto& [slot, operand] : program.steps[step].arguments) {
      const Buffer& buffer = program.buffers[operand.buffer];
      if (buffer.kind != Buffer::Kind::Arena || buffer.device != device) continue;
      Lifetime& life = lives[operand.buffer];
      life = {buffer.bytes, life.last < 0 ? step : life.first, step};
    }
  }
  return lives;
}

}  // namespace

MemoryPlan place_blocks(std::span<const Lifetime> blocks) {
  MemoryPlan plan{.offsets = std::vector<Index>(blocks.size())};
  const auto size_of = [&](int block) { return round_up(blocks[block].bytes, memory_alignment); };
  std::vector<int> largest_first = blocks_with_bytes(blocks);
  std::ranges::sort(largest_first, {},
                    [&](int block) { return std::pair(-size_of(block), block); });

  PlacedBlocks placed(blocks);
  std::vector<int> neighbours;
  Index allowance = first_allowance;
  Index base = 0;
  for (const int block : largest_first) {
    neighbours.clear();
    placed.find_overlaps(blocks[block], neighbours);
    allowance += allowance_per_block - std::ssize(neighbours);
    if (allowance < 0) {
      // Starting afresh, rather than putting just this block on top, lets later ones share memory.
      allowance = 0;
      base = plan.bytes;
      placed.clear();
      neighbours.clear();
    }
    std::ranges::sort(neighbours, {}, [&](int other) { return plan.offsets[other]; });

    std::optional<Index> best;
    Index best_gap = std::numeric_limits<Index>::max();
    Index end = base;
    for (const int other : neighbours) {
      const Index gap = plan.offsets[other] - end;
      if (gap >= size_of(block) && gap < best_gap) std::tie(best, best_gap) = std::pair(end, gap);
      end = std::max(end, plan.offsets[other] + size_of(other));
    }
    plan.offsets[block] = best.value_or(end);
    plan.bytes = std::max(plan.bytes, checked_product(plan.offsets[block] + size_of(block), 1));
    placed.add(block);
  }
  return plan;
}

MemoryPlan plan_memory(const Program& program, Device device) {
  const std::vector<Lifetime> own = lifetimes_of(program, device);
  std::vector<Lifetime> shared = own;
  std::vector<int> owner = indices(own.size());
  for (int index = 0; index < std::ssize(program.steps); ++index) {
    const Step& step = program.steps[index];
    if (step.overwritable.empty()) continue;
    const Operand& result = step.argument(Slot::Dst0);
    if (!program.is_whole_temporary(result) || own[result.buffer].first != index) continue;
    for (const auto& [slot, source] : step.arguments) {
      if (source.info != result.info || own[source.buffer].last != index) continue;
      if (!program.is_whole_temporary(source) || !may_overwrite(step, source)) continue;
      owner[result.buffer] = owner[source.buffer];
      shared[owner[source.buffer]].last = own[result.buffer].last;
      shared[result.buffer] = {};
      break;
    }
  }
  MemoryPlan plan = place_blocks(shared);
  for (std::size_t buffer = 0; buffer < owner.size(); ++buffer) {
    plan.offsets[buffer] = plan.offsets[owner[buffer]];
  }
  return plan;
}

}  // namespace muntin::runtime
