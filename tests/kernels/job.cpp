#include "kernels/job.hpp"

namespace muntin::test {

Tensor Job::run_with(const std::function<void(const TensorPack&)>& action) const {
  TensorPack pack;
  for (int i = 0; i < std::ssize(sources); ++i)
    pack.set({src_slot(i), ConstTensorView(sources[i])});
  std::vector<Tensor> results;
  for (int i = 0; i < std::ssize(destinations); ++i) {
    pack.set({dst_slot(i), results.emplace_back(guarded_tensor(destinations[i]))});
  }
  action(pack);
  for (const Tensor& result : results) EXPECT_TRUE(has_untouched_gaps(result));
  return results.front();
}

Tensor Job::run(const std::vector<Window>& parts) const {
  return run_with([&](const TensorPack& pack) {
    for (const Window& part : parts) kernel->run_op(pack, part, {});
  });
}

void on_every_tier(const std::function<void(Isa, Random&)>& check) {
  for (const Isa isa : isas()) {
    SCOPED_TRACE(to_string(isa));
    Random random;
    check(isa, random);
  }
}

}  // namespace muntin::test
