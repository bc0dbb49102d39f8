#include "gles/launches/tiling.hpp"

#include <algorithm>

#include "gles/dispatch.hpp"
#include "gles/job.hpp"
#include "gles/launches/gemm.hpp"

// Through the public API, only a product far too large for a test gets the larger tiles, and a
// small one has K split long before it has to be.

namespace muntin::test {
namespace {

/// Those of any target that fit this context's limits.
std::vector<gles::Tile> all_tiles() {
  const gles::Context::Scope scope(gpu());
  gles::Sequence sequence(gpu());
  std::vector<gles::Tile> tiles;
  for (const GpuTarget target : all_targets) {
    sequence.target = target;
    for (const auto& [tile, parts] : candidate_tilings(sequence, {1024, 1024, 1024})) {
      if (std::ranges::count(tiles, tile) == 0) tiles.push_back(tile);
    }
  }
  return tiles;
}

/// Computes A·B without splitting K.
void multiply(const gles::Tensor& a, const gles::Tensor& b, const gles::Tensor& dst,
              const gles::Tile& tile, const std::optional<NDRange>& hint = {}) {
  const gles::Context::Scope scope(gpu());
  gles::Sequence sequence(gpu());
  sequence.lws_hint = hint;
  add_gemm_launches(sequence,
                    {.a = {sequence.operand_of(a)},
                     .b = {sequence.operand_of(b.view(0, matrix_transposed(b.info())))},
                     .dst = sequence.operand_of(dst),
                     .depth = a.shape()[-1]},
                    {tile});
  poison_buffer(dst);
  sequence.enqueue();
}

TEST(GlesTiles, EachIsRightOverSeveralWorkGroups) {
  for (const bool is_ragged : {true, false}) {
    Maker maker{DataType::F32, is_ragged};
    const Shape mnk = is_ragged ? Shape{261, 259, 53} : Shape{264, 280, 72};
    const gles::Tensor a = maker.input({mnk[0], mnk[2]});
    const gles::Tensor b = maker.input({mnk[2], mnk[1]});
    const gles::Tensor dst = maker.output({mnk[0], mnk[1]});
    const Expected expected = product_of(a.read(), b.read());
    for (const gles::Tile& tile : all_tiles()) {
      // Each variant takes a second to compile, and the kernels' tests reach the small ones.
      if (!is_ragged && tile.columns == 4) continue;
      multiply(a, b, dst, tile);
      EXPECT_TRUE(matches(dst.read(), expected)) << to_string(tile);
      EXPECT_TRUE(has_untouched_surroundings(dst)) << to_string(tile);
    }
  }
}

// A lone invocation makes all of its work group's loads, and so has the longest loops. Aligned
// tensors keep these variants quick to compile.
TEST(GlesTiles, EachSumsTheDeepestUnsplitGemmInOneInvocation) {
  Index depth = 4;
  while (depth < 4096 && gles::least_parts(depth + 4, gpu()) == 1) depth += 4;
  const gles::Tensor dst = poisoned(f32({8, 8}));
  for (const gles::Tile& tile : all_tiles()) {
    multiply(ones(f32({8, depth})), ones(f32({depth, 8})), dst, tile, NDRange{1, 1, 1});
    EXPECT_EQ(stored_values(dst.read()), std::vector<double>(64, depth)) << to_string(tile);
  }
}

}  // namespace
}  // namespace muntin::test
