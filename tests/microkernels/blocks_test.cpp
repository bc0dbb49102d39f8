#include "microkernels/blocks/blocks.hpp"

#include "core/math.hpp"
#include "core/tensor_views.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

using micro::BlockPanel;
using micro::Chunk;

/// A panel and rows of whole numbers, whose products and sums are exact in F32 and in chunks.
struct BlockCase {
  static constexpr Index width = BlockPanel::width;
  static constexpr Index blocks = 19;
  static constexpr Index rows = 17;

  BlockCase(int bits, Index block_size, bool has_zero_points, Random& random)
      : depth(blocks * block_size),
        values(guarded_tensor({{depth * bits / 32, width}, DataType::S32})),
        scales(guarded_tensor({{blocks, width}, DataType::F32})),
        zero_points(guarded_tensor({{ceil_div(blocks * bits, Index{32}), width}, DataType::S32})),
        a(guarded_tensor({{rows, depth}, DataType::F32})),
        panel{values.values<std::int32_t>().data(),
              data_of<std::int32_t>(scales),
              has_zero_points ? zero_points.values<std::int32_t>().data() : nullptr,
              blocks,
              block_size,
              bits} {
    for (const Tensor* words : {&values, &zero_points}) {
      for (auto& word : words->values<std::int32_t>())
        word = static_cast<std::int32_t>(random.between(0, 0xFFFFFFFF));
    }
    for (float& scale : scales.values<float>()) scale = static_cast<float>(random.between(-2, 2));
    for (Index i = 0; i < rows * depth; ++i) {
      a.values<float>()[i] =
          static_cast<float>(i % Chunk::size == 5 ? -127 : random.between(-20, 20));
    }
  }

  float weight(Index k, Index n) const {
    const auto field = [&](const std::int32_t* words, Index position) {
      const Index bit = BlockPanel::bit_of(position, panel.bits);
      return (words[(bit / 32 * width) + n] >> (bit % 32)) & ((1 << panel.bits) - 1);
    };
    const Index block = k / panel.block_size;
    const int zero =
        panel.zero_points != nullptr ? field(panel.zero_points, block) : 1 << (panel.bits - 1);
    return scales.values<float>()[(block * width) + n] *
           static_cast<float>(field(panel.values, k) - zero);
  }

  const float* row(Index m) const { return &a.values<float>()[m * depth]; }

  /// Of the first rows.
  std::vector<double> products(Index count) const {
    std::vector<double> sums(count * width);
    for (Index i = 0; i < count * width; ++i) {
      for (Index k = 0; k < depth; ++k) sums[i] += row(i / width)[k] * weight(k, i % width);
    }
    return sums;
  }

  Index depth;
  Tensor values;
  Tensor scales;
  Tensor zero_points;
  Tensor a;
  BlockPanel panel;
};

template <class Check>
void for_each_block_case(Index least_block_size, const Check& check) {
  Random random;
  for (const int bits : {4, 8}) {
    for (const Index size : {least_block_size, Index{64}}) {
      for (const bool has_zero_points : {false, true})
        check(BlockCase(bits, size, has_zero_points, random));
    }
  }
}

TEST(BlockMicrokernels, MultiplyARowExactly) {
  for_each_block_case(16, [](const BlockCase& test) {
    std::vector<float> block_sums(BlockCase::blocks);
    for (Index k = 0; k < test.depth; ++k) block_sums[k / test.panel.block_size] += test.row(0)[k];
    for_each_usable(micro::block_gemv_table(), [&](const auto& kernel) {
      const Tensor c = guarded_tensor({{BlockPanel::width}, DataType::F32});
      std::ranges::fill(c.values<float>(), 0.0F);
      kernel.function(test.panel, test.row(0), block_sums.data(), c.values<float>().data());
      ASSERT_EQ(stored_values(c), test.products(1));
    });
  });
}

TEST(BlockMicrokernels, DequantizeAPartOfAPanel) {
  for_each_block_case(16, [](const BlockCase& test) {
    for_each_usable(micro::dequantize_blocks_table(), [&](const auto& kernel) {
      for (const Index first : {0, 8}) {
        const micro::Extent extent{test.depth - 3, BlockPanel::width - first};
        const Tensor to = guarded_tensor({{extent.rows, extent.columns}, DataType::F32});
        kernel.function(test.panel, first, {to.values<float>().data(), extent.columns}, extent);
        for (Index i = 0; i < to.info().elements(); ++i) {
          ASSERT_EQ(to.values<float>()[i],
                    test.weight(i / extent.columns, first + (i % extent.columns)));
        }
      }
    });
  });
}

std::vector<Chunk> chunks_of(const BlockCase& test, micro::QuantizeChunks quantize) {
  std::vector<Chunk> chunks(BlockCase::rows * test.depth / Chunk::size);
  quantize(test.row(0), chunks);
  return chunks;
}

TEST(BlockMicrokernels, KeepWholeNumbersWhenTheyQuantize) {
  Random random;
  const BlockCase test(4, Chunk::size, false, random);
  for_each_usable(micro::quantize_chunks_table(), [&](const auto& kernel) {
    const float* a = test.row(0);
    for (const Chunk& chunk : chunks_of(test, kernel.function)) {
      std::array<int, 2> halves{};
      for (int k = 0; k < Chunk::size; ++k, ++a) {
        ASSERT_EQ(chunk.values[k], *a);
        halves[k / 2 % 2] += chunk.values[k];
      }
      ASSERT_EQ(chunk.scale, 1);
      ASSERT_EQ(chunk.sum, halves[0] + halves[1]);
      ASSERT_EQ(chunk.centring, -8 * chunk.sum);
      for (const int half : {0, 1}) ASSERT_EQ(chunk.centring_halves[half], -8 * halves[half]);
    }
  });
}

TEST(ChunkTiles, AddExactProducts) {
  for_each_block_case(Chunk::size, [](const BlockCase& test) {
    const std::vector chunks =
        chunks_of(test, micro::select(micro::quantize_chunks_table(), Isa::Portable).function);
    for (const auto& kernel : micro::chunk_gemm_table()) {
      for (const Index rows : {Index{1}, Index{4}, BlockCase::rows}) {
        if (std::ranges::count(isas(), kernel.isa) == 0) continue;
        const Tensor c = guarded_tensor({{rows, BlockPanel::width}, DataType::F32});
        std::ranges::fill(c.values<float>(), 3.0F);
        kernel.function(test.panel, {chunks.data(), test.depth / Chunk::size}, rows,
                        c.values<float>().data());
        std::vector expected = test.products(rows);
        for (double& sum : expected) sum += 3;
        ASSERT_EQ(stored_values(c), expected) << kernel.name;
      }
    }
  });
}

}  // namespace
}  // namespace muntin::test
