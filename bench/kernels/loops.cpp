/// Plain loops that stream a problem's bytes and do next to no arithmetic: the yardstick for
/// kernels that memory should bound. The compiler vectorises and unrolls them for Muntin's tier.

#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include "library.hpp"
#include "muntin/scheduler.hpp"

namespace muntin::bench {
namespace {

/// One thread's equal share of the rows.
struct Share {
  int index;
  Index first_row;
  Index end_row;
};

template <class Loop>
#if defined(__x86_64__)
[[gnu::target("avx2")]]
#endif
[[gnu::flatten]] void
run_for_avx2(const Loop& loop, Share share) {
  loop(share);
}

template <class Loop>
class Shares final : public Scheduler::Tasks {
 public:
  Shares(Index rows, int count, Loop loop) : rows_(rows), count_(count), loop_(std::move(loop)) {}

  void run(int task, int /*thread*/) noexcept override {
    const Share share{task, rows_ * task / count_, rows_ * (task + 1) / count_};
    if (includes(isa_, Isa::Avx2)) {
      run_for_avx2(loop_, share);
    } else {
      loop_(share);
    }
  }

 private:
  Index rows_;
  int count_;
  Loop loop_;
  Isa isa_ = default_isa();
};

/// Uses every thread, however little work there is.
template <class Loop>
Run in_parallel(const Problem& problem, int threads, const Loop& loop) {
  Shares shares(problem.a.shape()[0], threads, loop);
  if (threads == 1) return [shares]() mutable { shares.run(0, 0); };
  const auto pool = std::make_shared<ThreadPool>(threads);
  return [shares, pool, threads]() mutable { pool->run_tasks(threads, shares); };
}

template <class T>
void add_vectors(const T* __restrict a, const T* __restrict b, T* __restrict sums, Index count) {
  for (Index i = 0; i < count; ++i) sums[i] = a[i] + b[i];
}

template <class T>
void add_scalar(const T* __restrict a, T b, T* __restrict sums, Index count) {
  for (Index i = 0; i < count; ++i) sums[i] = a[i] + b;
}

template <class T>
Run add_as(const Problem& problem, int threads) {
  const auto* a = static_cast<const T*>(problem.a.data());
  const auto* b = static_cast<const T*>(problem.b.data());
  auto* sums = static_cast<T*>(problem.result.data());
  const Index columns = problem.a.shape()[1];
  const bool b_has_rows = problem.b.shape()[0] == problem.a.shape()[0];
  const bool b_has_columns = problem.b.shape()[1] == columns;

  return in_parallel(problem, threads, [=](Share share) {
    // Only a broadcast row or column needs the loop to stop at the end of each row.
    const Index rows_at_once = b_has_rows == b_has_columns ? share.end_row - share.first_row : 1;
    for (Index row = share.first_row; row < share.end_row; row += rows_at_once) {
      const Index start = row * columns;
      if (b_has_columns) {
        add_vectors(a + start, b + (b_has_rows ? start : 0), sums + start, rows_at_once * columns);
      } else {
        add_scalar(a + start, b[b_has_rows ? row : 0], sums + start, rows_at_once * columns);
      }
    }
  });
}

/// Makes the problem one of another type of the same width, on the same memory.
void reinterpret(Problem& problem, DataType type) {
  for (Tensor* tensor : {&problem.a, &problem.b, &problem.result}) {
    const std::shared_ptr<void> memory(std::make_shared<Tensor>(*tensor), tensor->data());
    *tensor = Tensor(memory, TensorInfo(tensor->shape(), type));
  }
}

/// F16 and quantized values are added as integers, since converting them is no part of moving their
/// bytes.
Run add(Problem& problem, int threads) {
  if (problem.a.type() == DataType::F32) return add_as<float>(problem, threads);
  switch (element_size(problem.a.type())) {
    case 1: reinterpret(problem, DataType::U8); return add_as<std::uint8_t>(problem, threads);
    case 2: reinterpret(problem, DataType::S16); return add_as<std::uint16_t>(problem, threads);
    default: return add_as<std::uint32_t>(problem, threads);
  }
}

/// The words' sum, in enough lanes to keep every load port busy. Their number divides `count`.
std::uint64_t checksum(const std::uint64_t* words, Index count) {
  constexpr int width = 16;
  std::array<std::uint64_t, width> lanes{};
  for (Index start = 0; start < count; start += width) {
    for (int lane = 0; lane < width; ++lane) lanes[lane] += words[start + lane];
  }
  return std::accumulate(lanes.begin(), lanes.end(), std::uint64_t{0});
}

/// Reads the matrix from end to end. It skips the rows' sums, and with them 4 bytes a row.
Run read(Problem& problem, int threads) {
  struct alignas(64) Checksum {  // A cache line for each thread.
    std::uint64_t value = 0;
  };
  const auto parts = std::make_shared<std::vector<Checksum>>(threads);
  const auto* words = static_cast<const std::uint64_t*>(problem.a.data());
  const Index rows = problem.a.shape()[0];
  const Index row_words = problem.a.shape()[1] / 8;
  problem.error = [=](const Problem&) -> double {
    auto difference = std::accumulate(words, words + (rows * row_words), std::uint64_t{0});
    for (const Checksum& part : *parts) difference -= part.value;
    return difference;
  };
  return in_parallel(problem, threads, [=](Share share) {
    (*parts)[share.index].value = checksum(words + (share.first_row * row_words),
                                           (share.end_row - share.first_row) * row_words);
  });
}

}  // namespace

Library library_under_test() {
  return {"plain loops from compiler " __VERSION__,
          {{"plain loop", Operation::Add, add}, {"plain loop", Operation::RowSums, read}}};
}

}  // namespace muntin::bench
