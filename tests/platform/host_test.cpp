#if defined(__linux__)
#include <sched.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/error.hpp"
#include "platform/cgroup.hpp"
#include "platform/cores.hpp"
#include "platform/os.hpp"
#include "support/expect.hpp"
#include "support/setting.hpp"

namespace muntin::test {
namespace {

namespace fs = std::filesystem;

/// A root folder with made-up /proc and /sys files.
class FakeRoot : public testing::Test {
 protected:
  ~FakeRoot() override { fs::remove_all(root_); }

  void write(const fs::path& file, const std::string& contents) const {
    fs::create_directories((root_ / file).parent_path());
    std::ofstream(root_ / file) << contents;
  }
  std::optional<int> quota() const { return cgroup_cpu_quota(root_); }
  std::optional<Index> memory() const { return cgroup_memory_limit(root_); }
  Index cache(int level) const { return cache_share(4, level, root_.string()); }
  int big_cpus(const std::vector<int>& cpus) const { return count_big_cpus(cpus, root_); }

 private:
  fs::path root_ =
      fs::path(testing::TempDir()) / ("muntin-cgroup-" + std::to_string(os::process_id()));
};

using CgroupQuota = FakeRoot;
using BigCpus = FakeRoot;

TEST_F(BigCpus, HaveHalfTheCapacityOfTheFastestThatIsAllowed) {
  if (os::performance_cores()) GTEST_SKIP() << "the system counts them itself";
  EXPECT_EQ(big_cpus({0, 1, 2}), 3);
  for (int cpu = 0; const char* capacity : {"325\n", "325\n", "828\n", "828\n", "1024\n"}) {
    write(text("sys/devices/system/cpu/cpu{}/cpu_capacity", cpu++), capacity);
  }
  EXPECT_EQ(big_cpus({0, 1, 2, 3, 4}), 3);
  EXPECT_EQ(big_cpus({1, 4}), 1);
  EXPECT_EQ(big_cpus({0, 1}), 2);
  EXPECT_EQ(big_cpus({0, 4, 5}), 3);
}

TEST_F(BigCpus, HaveTheirShareOfEachDataCache) {
  EXPECT_EQ(cache(1), 0);
  using Cache = std::array<const char*, 4>;
  for (int index = 0; const auto& [level, type, size, sharers] :
                      {Cache{"1", "Instruction", "48K", "10"}, Cache{"1", "Data", "64K", "10"},
                       Cache{"2", "Unified", "2048K", "00,000000f0"}}) {
    const std::string folder = text("sys/devices/system/cpu/cpu4/cache/index{}/", index++);
    write(folder + "level", level);
    write(folder + "type", type);
    write(folder + "size", size);
    write(folder + "shared_cpu_map", sharers);
  }
  EXPECT_EQ(cache(1), 64 << 10);
  EXPECT_EQ(cache(2), 512 << 10);
}

TEST_F(CgroupQuota, IsTheLeastAmongAncestorsInVersion2) {
  EXPECT_EQ(quota(), std::nullopt);
  write("proc/self/cgroup", "0::/outer/inner\n");
  write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("sys/fs/cgroup/outer/cpu.max", "350000 100000\n");
  EXPECT_EQ(quota(), 3);
  write("sys/fs/cgroup/cpu.max", "50000 100000\n");
  EXPECT_EQ(quota(), 1);
}

TEST_F(CgroupQuota, ComesFromTheCpuControllerInVersion1) {
  write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(quota(), 1);
}

TEST_F(CgroupQuota, IsFoundWhereAMountListsItsControllersInAnotherOrder) {
  write("proc/self/cgroup", "2:cpuacct,cpu:/\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(quota(), 2);
}

TEST_F(CgroupQuota, OfMemoryIsTheLeastOfBothVersions) {
  write("proc/self/cgroup", "4:memory:/job\n0::/outer/inner\n");
  write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  EXPECT_EQ(memory(), std::nullopt);
  write("sys/fs/cgroup/outer/memory.max", "8000000000\n");
  EXPECT_EQ(memory(), 8'000'000'000);
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "500000\n");
  EXPECT_EQ(memory(), 500'000);
}

#if defined(__linux__)
TEST(DefaultThreads, FollowTheAffinityMask) {
  const Setting unset("MUNTIN_THREADS", "");
  cpu_set_t all;
  cpu_set_t one;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(default_threads(), 1);
  sched_setaffinity(0, sizeof all, &all);
}
#endif

TEST(DefaultThreads, FollowTheEnvironment) {
  const Setting three("MUNTIN_THREADS", "3");
  EXPECT_EQ(default_threads(), 3);
  for (const char* wrong : {"0", "-1", "two", "2x", "100000"}) {
    const Setting setting("MUNTIN_THREADS", wrong);
    EXPECT_TRUE(throws(default_threads, "MUNTIN_THREADS must be a number from 1 to 1024"));
  }
}

TEST(Isa, EveryUsableTierCanBeNamedAndEndsInPortable) {
  EXPECT_EQ(isas().back(), Isa::Portable);
  for (const Isa isa : isas()) {
    const Setting setting("MUNTIN_ISA", std::string(to_string(isa)).c_str());
    EXPECT_EQ(default_isa(), isa);
    EXPECT_TRUE(includes(isa, Isa::Portable));
  }
  EXPECT_FALSE(includes(Isa::Portable, Isa::Avx2));
  EXPECT_TRUE(includes(Isa::Avx512Vnni, Isa::Avx2));
  EXPECT_FALSE(includes(Isa::Avx512Vnni, Isa::AvxVnni));
  EXPECT_EQ(std::ranges::count(isas(), Isa::NeonF16), 0);
  const Setting wrong("MUNTIN_ISA", "mmx");
  EXPECT_TRUE(throws(default_isa, "MUNTIN_ISA: there is no instruction set \"mmx\""));
}

}  // namespace
}  // namespace muntin::test
