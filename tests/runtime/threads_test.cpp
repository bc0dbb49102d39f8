#include <latch>
#include <thread>

#include "core/error.hpp"
#include "muntin/muntin.hpp"
#include "muntin/scheduler.hpp"
#include "support/expect.hpp"
#include "support/networks.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

constexpr int callers = 6;
const Shape any_image{Shape::dynamic, 3, Shape::dynamic, Shape::dynamic};

/// Calls `action(caller)` on threads that all start at once.
void in_parallel(const std::function<void(int)>& action) {
  std::latch start(callers);
  std::vector<std::jthread> threads;
  for (int caller = 0; caller < callers; ++caller) {
    threads.emplace_back([&, caller] {
      start.arrive_and_wait();
      action(caller);
    });
  }
}

class ManyThreads : public testing::Test {
 protected:
  ManyThreads() {
    Session session(image_network(any_image), {.threads = 1});
    // More shapes than a session keeps plans for.
    for (const Index side : {4, 8, 12, 16, 24, 48}) {
      const Tensor image = Random().tensor({1, 3, side, side});
      cases_.emplace_back(image, session.run({{"image", image}})[0]);
    }
  }

  /// Each caller takes the cases in another order.
  void check(Session& session, int caller) const {
    for (std::size_t turn = 0; turn < cases_.size(); ++turn) {
      const auto& [image, expected] = cases_[(turn + caller) % cases_.size()];
      EXPECT_TRUE(same_bits(session.run({{"image", image}})[0], expected));
    }
  }

  /// No session has packed its weights yet.
  const Model model = image_network(any_image);

 private:
  std::vector<std::pair<Tensor, Tensor>> cases_;
};

TEST_F(ManyThreads, RunSideBySideInOneSessionWhileItGivesMemoryBack) {
  Session session(model, {.threads = 4, .concurrent = true});
  in_parallel([&](int caller) {
    for (int round = 0; round < 3; ++round) {
      check(session, caller);
      if (caller == round) session.release_memory();
    }
  });
}

TEST_F(ManyThreads, LeaveASessionWorkingWhereverTheyCancelIt) {
  Session session(model, {.threads = 2, .concurrent = true});
  const Tensor image = Random().tensor({1, 3, 20, 20});
  in_parallel([&](int caller) {
    int questions = 0;
    const RunOptions options{.is_cancelled = [&] { return ++questions > 3 * caller; }};
    const Status status = status_of([&] { session.run({{"image", image}}, options); });
    EXPECT_EQ(status.code(), questions > 3 * caller ? ErrorCode::Cancelled : ErrorCode::Ok);
    check(session, caller);
  });
}

TEST(RunOptions, SlicesOfALongKernelGiveTheSameBits) {
  Random random;
  const Tensor x = random.tensor({1100, 1200});
  GraphBuilder graph;
  graph.output("y", graph.add("MatMul", {graph.input("x", DataType::F32, x.shape()),
                                         graph.constant(random.tensor({1200, 1100}))}));
  Session session(graph.build(), {.threads = 2});
  int questions = 0;
  const Tensor sliced =
      session.run({{"x", x}}, {.is_cancelled = [&] { return ++questions < 0; }})[0];
  EXPECT_GE(questions, 4);
  EXPECT_TRUE(same_bits(sliced, session.run({{"x", x}})[0]));
  EXPECT_TRUE(
      throws([&] { session.run({{"x", x}}, {.deadline = std::chrono::steady_clock::now()}); },
             "passed its deadline"));
}

TEST_F(ManyThreads, EachHaveASessionOfOneModel) {
  in_parallel([&](int caller) {
    Session session(model, {.threads = 1 + (caller % 3)});
    check(session, caller);
  });
}

TEST_F(ManyThreads, ShareAHostsScheduler) {
  const auto pool = std::make_shared<ThreadPool>(3);
  in_parallel([&](int caller) {
    Session session(model, {.scheduler = pool});
    check(session, caller);
  });
  EXPECT_TRUE(throws([&] { Session(model, {.threads = 2, .scheduler = pool}); }, "not both"));
}

TEST_F(ManyThreads, TakeTurnsOnOneSession) {
  Session session(model, {.threads = 2});
  in_parallel([&](int caller) {
    session.reshape({{"image", {caller, 3, 6, 6}}});
    check(session, caller);
    EXPECT_TRUE(throws([&] { session.run({}); }, "is missing"));
    EXPECT_FALSE(session.plan().steps.empty());
  });
}

TEST_F(ManyThreads, LoadModelsAtOnce) {
  const std::vector file = dense_layer_file();
  const Tensor input = Random().tensor({64, 16});
  std::vector<Tensor> results(callers);
  in_parallel(
      [&](int caller) { results[caller] = Session(Model::load(file)).run({{"x", input}})[0]; });
  for (const Tensor& result : results) EXPECT_TRUE(same_bits(result, results[0]));
}

}  // namespace
}  // namespace muntin::test
