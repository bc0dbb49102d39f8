#include "runtime/result_pool.hpp"

#include "core/memory.hpp"
#include "core/memory_budget.hpp"
#include "core/shape_math.hpp"

namespace muntin::runtime {

std::shared_ptr<ResultPool::Block> ResultPool::free_block(Index bytes) {
  const auto is_free = [](const std::shared_ptr<Block>& block) {
    return block && !block->is_taken;
  };
  // A caller who keeps a small result should not keep a far larger block with it.
  const auto suits = [&](const std::shared_ptr<Block>& block) {
    return is_free(block) && block->bytes >= bytes && block->bytes <= 2 * bytes;
  };
  if (suits(blocks_[0])) return blocks_[0];
  if (suits(blocks_[1]) || !is_free(blocks_[0])) std::swap(blocks_[0], blocks_[1]);
  if (suits(blocks_[0])) return blocks_[0];

  // Results that grow a little with each run, as a decoder's presents do, get room for that.
  if (is_free(blocks_[0]) && blocks_[0]->bytes < bytes) bytes += bytes / 8;
  blocks_[0].reset();  // First, so that the old and the new never add up.
  // It counts against the model's budget only while it is a result.
  const MemoryBudget::Scope own_budget;
  auto block = std::make_shared<Block>();
  block->memory = allocate(bytes);
  block->bytes = bytes;
  return blocks_[0] = block;
}

Tensor ResultPool::take(const TensorInfo& info) {
  // The allocator keeps smaller blocks itself.
  constexpr Index least_bytes = Index{64} << 10;
  if (info.bytes() < least_bytes) return Tensor(info);

  const Reservation reservation(info.bytes());
  const std::shared_ptr<Block> block = free_block(info.bytes());
  const auto give_back = [block, reservation](void* /*memory*/) { block->is_taken = false; };
  block->is_taken = true;
  return {{block->memory.get(), give_back}, densified(info)};
}

}  // namespace muntin::runtime
