/// Prints the rate of F32 GEMMs with constant weights, as a share of the rate of bare
/// multiply-adds. The two alternate, so that both see the same clock speed and neighbours.
///
/// A neighbour on the same core slows a loop that loads more than one that does not. So beside the
/// median it prints the fastest round as a share of the fastest round of multiply-adds.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>

#include "fma_peak.hpp"
#include "muntin/muntin.hpp"

namespace muntin::bench {
namespace {

struct Problem {
  const char* layer;
  Index m;
  Index n;
  Index k;
};

constexpr auto problems = std::to_array<Problem>({
    {"square", 1024, 1024, 1024},
    {"ResNet, 3x3 at 56x56", 3136, 64, 576},
    {"ResNet, 3x3 at 28x28", 784, 128, 1152},
    {"ResNet, 1x1 at 14x14", 196, 1024, 256},
    {"ResNet, 1x1 at 7x7", 49, 2048, 512},
    {"MobileNet, 1x1 at 14x14", 196, 576, 96},
    {"MiniLM, feed-forward", 128, 1536, 384},
});

constexpr int rounds = 101;

Tensor random_matrix(Index rows, Index columns) {
  std::mt19937 engine(rows);
  Tensor matrix(TensorInfo({rows, columns}, DataType::F32));
  for (float& value : matrix.values<float>())
    value = std::uniform_real_distribution(-1.F, 1.F)(engine);
  return matrix;
}

/// GFLOP/s, from repeating `work`, which returns its operations, for 5 ms.
double rate_of(const std::function<double()>& work) {
  using Clock = std::chrono::steady_clock;
  work();
  double operations = 0;
  const auto start = Clock::now();
  while (Clock::now() - start < std::chrono::milliseconds(5)) operations += work();
  return operations / std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

/// Checks a diagonal of the product against float64.
void check(const Problem& problem, const Tensor& a, const Tensor& b, const Tensor& c) {
  for (Index i = 0; i < std::max(problem.m, problem.n); ++i) {
    const Index m = i % problem.m;
    const Index n = i % problem.n;
    double sum = 0;
    for (Index k = 0; k < problem.k; ++k) {
      sum +=
          double{a.values<float>()[(m * problem.k) + k]} * b.values<float>()[(k * problem.n) + n];
    }
    if (!(std::abs(c.values<float>()[(m * problem.n) + n] - sum) <=
          1e-6 * static_cast<double>(problem.k))) {
      throw std::runtime_error("the product is wrong");
    }
  }
}

void measure(const Problem& problem, int threads) {
  const Tensor a = random_matrix(problem.m, problem.k);
  const Tensor b = random_matrix(problem.k, problem.n);
  const Tensor c(TensorInfo({problem.m, problem.n}, DataType::F32));
  GraphBuilder graph;
  graph.output(
      "c", graph.add("MatMul", {graph.input("a", DataType::F32, a.shape()), graph.constant(b)}));
  const auto pool = std::make_shared<ThreadPool>(threads);
  Session session(graph.build(), {.scheduler = pool});

  std::vector<double> rates;
  std::vector<double> shares;
  double best_peak = 0;
  for (int round = 0; round < rounds; ++round) {
    const double peak = rate_of([&] { return run_fma_loop(session.isa(), *pool); });
    rates.push_back(rate_of([&] {
      session.run({{"a", a}}, {{"c", c}});
      return 2.0 * static_cast<double>(problem.m * problem.n * problem.k);
    }));
    shares.push_back(100 * rates.back() / peak);
    best_peak = std::max(best_peak, peak);
  }
  check(problem, a, b, c);
  std::ranges::sort(rates);
  std::ranges::sort(shares);
  std::printf(" %.0f | %.0f%% (%.0f to %.0f) | %.0f%% |", rates[rounds / 2], shares[rounds / 2],
              shares[rounds / 10], shares[rounds * 9 / 10], 100 * rates.back() / best_peak);
}

void print_table() {
  std::printf("F32 GEMM on %s, tier %s: median of %d rounds (10th to 90th percentile)\n\n",
              CpuInfo::host().get_cpu_model().c_str(),
              std::string(to_string(default_isa())).c_str(), rounds);
  std::puts(
      "| Layer | M x N x K | GFLOP/s, 1 thread | Share of peak | At best "
      "| GFLOP/s, 2 threads | Share of peak | At best |");
  std::puts("|---|---|---|---|---|---|---|---|");
  for (const Problem& problem : problems) {
    std::printf("| %s | %s |", problem.layer,
                to_string(Shape{problem.m, problem.n, problem.k}).c_str());
    measure(problem, 1);
    measure(problem, 2);
    std::puts("");
  }
}

}  // namespace
}  // namespace muntin::bench

int main() try { muntin::bench::print_table(); } catch (const std::exception& error) {
  std::fprintf(stderr, "gemm_peak: %s\n", error.what());
  return 1;
}
