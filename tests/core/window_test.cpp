#include "muntin/window.hpp"

#include <set>

#include "muntin/tensor_pack.hpp"
#include "support/expect.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

std::multiset<Coordinates> positions(const Window& window) {
  std::multiset<Coordinates> all;
  for (const Coordinates& at : window) all.insert(at);
  return all;
}

TEST(Window, CountsAxesFromTheInnermost) {
  const Window window({2, 3, 4});
  EXPECT_EQ(window[Window::X].end, 4);
  EXPECT_EQ(window[Window::Z].end, 2);
  EXPECT_EQ(window.iterations(), 24);
  EXPECT_EQ(positions(window).size(), 24);
  EXPECT_TRUE(positions(Window({2, 0, 4})).empty());
  EXPECT_EQ(to_string(Window(window).set(Window::Y, {1, 3, 2})), "[0:4, 1:3:2, 0:2]");
}

TEST(Window, PartsAreEvenAndCoverItExactlyOnce) {
  Random random;
  for (int trial = 0; trial < 200; ++trial) {
    const auto axis = static_cast<int>(random.between(0, 2));
    const Window whole =
        Window({2, 3, 2}).set(axis, {3, random.between(3, 30), random.between(1, 5)});
    const Index parts = random.between(1, 9);
    std::multiset<Coordinates> covered;
    for (Index index = 0; index < parts; ++index) {
      const Window part = whole.split(axis, index, parts);
      EXPECT_TRUE(whole.contains(part));
      EXPECT_LT(std::abs((part[axis].iterations() * parts) - whole[axis].iterations()), parts);
      covered.merge(positions(part));
    }
    EXPECT_EQ(covered, positions(whole));
  }
}

TEST(Window, ContainsOnlyPartsOnItsSteps) {
  const Window whole = Window().set(Window::X, {0, 10, 4});
  const auto contains = [&](Window::Dimension x) {
    return whole.contains(Window().set(Window::X, x));
  };
  EXPECT_TRUE(contains({4, 10, 4}));
  EXPECT_FALSE(contains({2, 10, 4}));
  EXPECT_FALSE(contains({0, 6, 4}));
  EXPECT_FALSE(contains({0, 12, 4}));
  EXPECT_FALSE(contains({0, 8, 2}));
}

TEST(Window, CollapsesUpToTheFirstAxisThatItCoversInPart) {
  const Window whole({5, 4, 3, 2});
  EXPECT_EQ(whole.collapse(whole, Window::X), Window({120}));
  EXPECT_EQ(whole.collapse(whole, Window::Z), Window({20, 3, 2}));
  const Window part = Window(whole).set(Window::Z, {1, 3});
  EXPECT_EQ(part.collapse(whole, Window::X), Window({5, 1, 1, 1}).set(Window::X, {6, 18}));
}

TEST(Window, SlicesCoverItExactlyOnce) {
  const Window whole = Window({2, 5, 3, 4}).set(Window::Z, {0, 5, 2});
  for (const auto& [rank, count] : {std::pair(2, 6), std::pair(3, 2)}) {
    std::multiset<Coordinates> covered;
    int slices = 0;
    for (const Window& slice : whole.slices(rank)) {
      EXPECT_TRUE(whole.contains(slice));
      covered.merge(positions(slice));
      ++slices;
    }
    EXPECT_EQ(slices, count);
    EXPECT_EQ(covered, positions(whole));
  }
}

TEST(Window, RefusesNonsense) {
  EXPECT_TRUE(throws([] { Window().set(Window::X, {3, 2}); }, "from 3 to 2"));
  EXPECT_TRUE(throws([] { Window().set(Window::X, {0, 2, 0}); }, "steps of 0"));
  EXPECT_TRUE(throws([] { Window().set(8, {}); }, "0 to 7, not 8"));
  EXPECT_TRUE(throws([] { (void)Window().split(Window::X, 2, 2); }, "no part 2 among 2"));
}

TEST(Window, OffsetsFollowStridesAndBroadcast) {
  const TensorInfo info = TensorInfo({4, 1, 3}, DataType::F32).with_strides({10, 0, 1});
  EXPECT_EQ(offset_of(info, {2, 7, 3}), 32);
}

TEST(TensorPack, KeepsConstTensorsReadOnly) {
  const float input = 1;
  float output = 0;
  const TensorPack pack{{Slot::Src0, ConstTensorView(&input, Shape())},
                        {Slot::Dst0, TensorView(&output, Shape())}};
  EXPECT_EQ(pack.get_const_tensor(Slot::Src0)->data(), &input);
  EXPECT_EQ(pack.get_tensor(Slot::Src0), nullptr);
  EXPECT_EQ(pack.get_tensor(Slot::Dst0)->data(), &output);
  EXPECT_EQ(pack.get_const_tensor(Slot::Src1), nullptr);
}

}  // namespace
}  // namespace muntin::test
