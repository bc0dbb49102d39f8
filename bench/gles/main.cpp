// Checks and times the GLES kernels: gles_bench [SIDE [PART OF A NAME]].
// The MUNTIN_GLES_ variables choose the adapter and turn the tuner on.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "cases.hpp"
#include "muntin/status.hpp"

namespace {

using muntin::gles::Context;

/// Seconds per run, least first, in rounds that are long enough for the final wait not to count.
std::vector<double> time_rounds(const Context& context, const Job& job) {
  const auto round = [&](int runs) {
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < runs; ++run) job.enqueue();
    context.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / runs;
  };
  round(1);
  const int runs = static_cast<int>(std::clamp(0.03 / round(1), 1.0, 1000.0));
  std::vector<double> seconds(7);
  std::ranges::generate(seconds, [&] { return round(runs); });
  std::ranges::sort(seconds);
  return seconds;
}

bool run_cases(const Context& context, muntin::Index side, const std::string& filter) {
  const Context::Scope scope(context);
  std::printf("%s, %s\n%-32s %9s %21s %9s %7s %8s\n", context.adapter().renderer.c_str(),
              context.adapter().version.c_str(), "case", "median ms", "range", "GFLOP/s", "GB/s",
              "of copy");
  bool is_right = true;
  double copy_rate = 0;
  for (const Case& next : cases(side)) {
    if (copy_rate > 0 && next.name.find(filter) == std::string::npos) continue;
    const Job job = next.prepare(context);
    const std::vector<double> seconds = time_rounds(context, job);
    if (const double error = job.error(); error > 1) {
      std::printf("%-32s WRONG: %.3g times the bound on rounding\n", next.name.c_str(), error);
      is_right = false;
      continue;
    }
    const double median = seconds[seconds.size() / 2];
    if (copy_rate == 0) copy_rate = job.bytes / median;
    std::printf("%-32s %9.4f %9.4f - %9.4f %9.1f %7.1f %7.0f%%\n", next.name.c_str(), median * 1e3,
                seconds.front() * 1e3, seconds.back() * 1e3, job.flops / median / 1e9,
                job.bytes / median / 1e9, 100 * job.bytes / median / copy_rate);
  }
  return is_right;
}

}  // namespace

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // A run that is cut short keeps its rows.
  const Context context = Context::shared();
  const bool is_software = context.adapter().target == muntin::gles::GpuTarget::Software;
  const muntin::Index side = argc > 1 ? std::atoi(argv[1]) : is_software ? 128 : 4096;
  if (side < 8 || side % 4 != 0) {
    std::fputs("usage: gles_bench [SIDE [PART OF A NAME]], where SIDE is 8, 12, 16, ...\n", stderr);
    return 2;
  }
  return run_cases(context, side, argc > 2 ? argv[2] : "") ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gles_bench: %s\n", error.what());
  return 1;
}
