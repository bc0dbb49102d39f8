/// Times one library on every case that it implements, as "group/case/implementation". It takes
/// Google Benchmark's options, and these:
///
///     --threads=N   1 by default
///     --seconds=S   the least time to measure each case for, 0.5 by default
///     --about       print the library's version and Muntin's tier, a line each
///     --serve       for each line of input, run the chosen cases again and print a JSON report

#include <benchmark/benchmark.h>

#include <iostream>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>

#include "library.hpp"
#include "muntin/cpu_info.hpp"

namespace muntin::bench {
namespace {

struct Options {
  int threads = 1;
  double seconds = 0.5;
  bool about = false;
  bool serve = false;
};

Options parse_options(std::span<char*> arguments) {
  Options options;
  for (const std::string argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--threads=")) {
      options.threads = std::stoi(value);
    } else if (argument.starts_with("--seconds=")) {
      options.seconds = std::stod(value);
    } else if (argument == "--about") {
      options.about = true;
    } else if (argument == "--serve") {
      options.serve = true;
    } else {
      throw std::invalid_argument("unknown option " + argument);
    }
  }
  if (options.threads < 1 || !(options.seconds > 0)) {
    throw std::invalid_argument("--threads and --seconds must be positive");
  }
  return options;
}

/// Keeps the latest case prepared, since Google Benchmark enters it several times in each round.
class Bench {
 public:
  explicit Bench(int threads) : threads_(threads) {}

  void measure(benchmark::State& state, const Case& chosen, const Implementation& implementation) {
    if (prepared_ != Key(&chosen, &implementation)) prepare(chosen, implementation);
    run_();  // Another process has had the caches, and the threads may be asleep.
    for ([[maybe_unused]] const auto iteration : state) run_();

    if (!error_) error_ = problem_.error(problem_);
    if (*error_ > problem_.tolerance) {
      std::ostringstream message;
      message << "its result is off by " << *error_ << ", and may be by " << problem_.tolerance;
      throw std::runtime_error(message.str());
    }
    state.counters["error"] = *error_;
    state.SetItemsProcessed(state.iterations() * problem_.work);
  }

 private:
  using Key = std::pair<const Case*, const Implementation*>;

  void prepare(const Case& chosen, const Implementation& implementation) {
    prepared_ = {};
    run_ = nullptr;
    error_.reset();
    problem_ = chosen.make_problem();
    run_ = implementation.prepare(problem_, threads_);
    prepared_ = {&chosen, &implementation};
  }

  int threads_;
  Key prepared_;
  Problem problem_;
  Run run_;
  std::optional<double> error_;
};

// The analyser cannot see that Google Benchmark owns what it registers.
// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)
void register_benchmarks(Bench& bench, const std::vector<Case>& cases, const Library& library,
                         double seconds) {
  for (const Case& each : cases) {
    for (const Implementation& implementation : library.implementations) {
      if (implementation.operation != each.operation) continue;
      const std::string name = each.group + "/" + each.title + "/" + implementation.title;
      const auto measure = [&](benchmark::State& state) {
        try {
          bench.measure(state, each, implementation);
        } catch (const std::exception& error) {
          state.SkipWithError(error.what());
        }
      };
      benchmark::RegisterBenchmark(name.c_str(), measure)->MinTime(seconds)->UseRealTime();
    }
  }
}

void run_benchmarks(const Library& library, const Options& options) {
  const std::vector<Case> cases = all_cases();
  Bench bench(options.threads);
  register_benchmarks(bench, cases, library, options.seconds);
  if (!options.serve) {
    benchmark::RunSpecifiedBenchmarks();
    return;
  }
  for (std::string request; std::getline(std::cin, request);) {
    benchmark::JSONReporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter);
  }
}

}  // namespace
}  // namespace muntin::bench

int main(int argc, char** argv) try {
  using namespace muntin;
  benchmark::Initialize(&argc, argv);
  const bench::Options options = bench::parse_options({argv + 1, argv + argc});
  const bench::Library library = bench::library_under_test();
  if (options.about) {
    std::cout << library.name_and_version << '\n' << to_string(default_isa()) << '\n';
  } else {
    benchmark::AddCustomContext("library", library.name_and_version);
    bench::run_benchmarks(library, options);
  }
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::cerr << argv[0] << ": " << error.what() << '\n';
  return 1;
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
