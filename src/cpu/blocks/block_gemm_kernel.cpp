#include "cpu/blocks/block_gemm_kernel.hpp"

#include <cstring>
#include <numeric>

#include "core/error.hpp"
#include "cpu/gemm/driver.hpp"
#include "cpu/gemm/kernel_base.hpp"

namespace muntin::cpu {
namespace {

using micro::BlockPanel;
using micro::Chunk;
using ops::BlockMatMul;

/// From so many rows on, dequantizing the weights into scratch costs less than the tile gains.
constexpr Index rows_worth_dequantizing = 4;
/// A multiple of most tiers' heights.
constexpr Index whole_tiles = 24;
constexpr Index most_chunk_rows = 3 * whole_tiles;
/// What the scratch may take of L2.
constexpr Index held_bytes = Index{192} << 10;

class DequantizedJob final : public GemmJob<float> {
 public:
  DequantizedJob(micro::Rows<const float> a, const Epilogue& epilogue)
      : a_(a), epilogue_(epilogue) {}

  void locate(const DepthBlock& block, micro::Rows<const float*> table) override {
    point_to_rows(a_.from(block.rows.first, block.stretch.first), block, table);
  }
  void finish(micro::Rows<float> sums, Range rows, Range columns) override {
    epilogue_.apply(sums, {rows.count, columns.count});
  }

 private:
  micro::Rows<const float> a_;
  const Epilogue& epilogue_;
};

const micro::Row<micro::ChunkGemm>* chunk_gemm_for(Isa isa, const BlockMatMul& op) {
  if (!op.may_quantize_data || op.format.block_size % Chunk::size != 0) return nullptr;
  const auto table = micro::chunk_gemm_table();
  const auto row =
      std::ranges::find_if(table, [&](const auto& each) { return includes(isa, each.isa); });
  return row == table.end() ? nullptr : &*row;
}

}  // namespace

/// A rectangle of the result.
class BlockGemmKernel::Part {
 public:
  Part(const BlockGemmKernel& kernel, const TensorPack& tensors, const Window& window,
       const ThreadInfo& info)
      : kernel_(kernel),
        cpu_(*info.cpu_info),
        rows_(window[Window::Y]),
        columns_(window[Window::X]),
        a_{source(tensors), tensors.get_const_tensor(Slot::Src0)->info().strides()[0]},
        c_{destination(tensors), tensors.get_tensor(Slot::Dst0)->info().strides()[0]},
        bias_(source(tensors, src_slot(BlockMatMul::bias))),
        scratch_(kernel.scratch<float>(tensors, info)),
        values_(words_of(tensors, BlockMatMul::values)),
        scales_(words_of(tensors, BlockMatMul::weights)),
        zero_points_(words_of(tensors, BlockMatMul::zero_points)),
        blocks_(kernel.padded_depth_ / kernel.format_.block_size) {
    if (const ConstTensorView* residual = tensors.get_const_tensor(residual_slot)) {
      residual_ = {data_of<float>(*residual), residual->info().strides()[0]};
    }
  }

  void multiply_chunks() const {
    const Index count = kernel_.padded_depth_ / Chunk::size;
    const micro::Rows<Chunk> chunks{reinterpret_cast<Chunk*>(scratch_ + kernel_.padded_depth_),
                                    count};
    for_each_piece(rows_, kernel_.held_, [&](Range rows) {
      for (Index m = 0; m < rows.count; ++m)
        kernel_.quantize_(padded_row(rows.first + m), std::span(chunks[m], count));
      by_panels(rows, [&](const BlockPanel& panel, float* sums) {
        kernel_.chunk_gemm_(panel, chunks, rows.count, sums);
      });
    });
  }

  void multiply_rows() const {
    const Index size = kernel_.format_.block_size;
    float* block_sums = scratch_ + kernel_.padded_depth_;
    for (Index m = rows_.first; m < rows_.end(); ++m) {
      const float* row = padded_row(m);
      for (Index k = 0; k < kernel_.padded_depth_; k += size)
        block_sums[k / size] = std::reduce(row + k, row + k + size);
      by_panels({m, 1}, [&](const BlockPanel& panel, float* sums) {
        kernel_.gemv_(panel, row, block_sums, sums);
      });
    }
  }

  void multiply_dequantized() const {
    const Index width = kernel_.tile_.panel_width;
    const Index depth = kernel_.depth_;
    const Index piece = std::min(width, BlockPanel::width);
    for_each_piece(columns_, kernel_.held_, [&](Range columns) {
      for (Index n = 0; n < columns.count; n += piece) {
        const Index column = columns.first + n;
        kernel_.dequantize_(panel_at(column), column % BlockPanel::width,
                            {scratch_ + (n / width * width * depth) + (n % width), width},
                            {depth, piece});
      }
      DequantizedJob job(a_, kernel_.epilogue_);
      job.depth = depth;
      job.b = reinterpret_cast<const std::byte*>(scratch_);
      job.bias = bias_ != nullptr ? bias_ + columns.first : nullptr;
      job.addend = residual_.from(0, columns.first);
      job.c = c_.from(0, columns.first);
      multiply(kernel_.tile_, job, rows_, {0, columns.count}, cpu_);
    });
  }

 private:
  /// A row for each panel.
  static micro::Rows<const std::int32_t> words_of(const TensorPack& tensors, int input) {
    const ConstTensorView* packed = tensors.get_const_tensor(src_slot(input));
    if (packed == nullptr) return {};
    return {data_of<std::int32_t>(*packed), packed->shape()[1] * BlockPanel::width};
  }

  /// The panel that has this column.
  BlockPanel panel_at(Index column) const {
    const Index panel = column / BlockPanel::width;
    return {.values = values_[panel],
            .scales = scales_[panel],
            .zero_points = zero_points_.from(panel, 0).data,
            .blocks = blocks_,
            .block_size = kernel_.format_.block_size,
            .bits = kernel_.format_.bits,
            .has_bf16_scales = scales_.stride < blocks_ * BlockPanel::width};
  }

  /// If the row ends within a block, a copy at the start of the scratch that zeros fill up.
  const float* padded_row(Index m) const {
    if (kernel_.depth_ == kernel_.padded_depth_) return a_[m];
    std::fill(std::copy_n(a_[m], kernel_.depth_, scratch_), scratch_ + kernel_.padded_depth_, 0.0F);
    return scratch_;
  }

  /// Computes some rows, with `add(panel, sums)` for each panel's products.
  template <class Add>
  void by_panels(Range rows, const Add& add) const {
    using Line = std::array<float, BlockPanel::width>;
    alignas(memory_alignment) std::array<Line, most_chunk_rows> sums;
    // The activation takes a few panels at a time, while they are in L1.
    const Index group = BlockPanel::width * std::max<Index>(most_chunk_rows / rows.count, 4);
    for_each_piece(columns_, group, [&](Range some) {
      for_each_piece(some, BlockPanel::width, [&](Range columns) {
        Line first{};
        if (bias_ != nullptr) std::copy_n(bias_ + columns.first, columns.count, first.begin());
        std::fill_n(sums.begin(), rows.count, first);
        add(panel_at(columns.first), sums[0].data());
        for (Index m = 0; m < rows.count; ++m) {
          // A constant count makes this a few vector instructions.
          columns.count == BlockPanel::width
              ? store(sums[m].data(), rows.first + m, {columns.first, BlockPanel::width})
              : store(sums[m].data(), rows.first + m, columns);
        }
      });
      kernel_.epilogue_.apply(c_.from(rows.first, some.first), {rows.count, some.count});
    });
  }

  [[gnu::always_inline]] void store(float* __restrict sums, Index m, Range columns) const {
    if (const float* residual = residual_.from(m, columns.first).data) {
      for (Index n = 0; n < columns.count; ++n) sums[n] += residual[n];
    }
    std::memcpy(c_[m] + columns.first, sums, columns.count * sizeof(float));
  }

  const BlockGemmKernel& kernel_;
  const CpuInfo& cpu_;
  Range rows_;
  Range columns_;
  micro::Rows<const float> a_;
  micro::Rows<float> c_;
  const float* bias_;
  float* scratch_;
  micro::Rows<const std::int32_t> values_;
  micro::Rows<const std::int32_t> scales_;
  micro::Rows<const std::int32_t> zero_points_;
  Index blocks_;
  micro::Rows<const float> residual_;
};

PackWordsKernel::Layout BlockGemmKernel::layout_of(const ops::BlockFormat& format, int input,
                                                   Index depth, Index columns) {
  const Index blocks = format.blocks_for(depth);
  if (input != BlockMatMul::values)
    return {input == BlockMatMul::weights ? 32 : format.bits, columns, blocks};
  return {format.bits, columns, blocks * format.block_size, format.is_signed, format.is_transposed};
}

BlockGemmKernel::BlockGemmKernel(Isa isa, const BlockMatMul& op,
                                 const std::vector<TensorInfo>& inputs, const TensorInfo& dst)
    : format_(op.format),
      depth_(inputs[BlockMatMul::data].shape()[1]),
      padded_depth_(round_up(depth_, format_.block_size)),
      epilogue_(isa, op.activation),
      quantize_(micro::select(micro::quantize_chunks_table(), isa).function),
      gemv_(micro::select(micro::block_gemv_table(), isa).function),
      dequantize_(micro::select(micro::dequantize_blocks_table(), isa).function),
      tile_(micro::select(micro::gemm_table(), isa)) {
  const Index row_bytes = padded_depth_ * Index{sizeof(float)};
  const auto* chunk_gemm = chunk_gemm_for(isa, op);
  Index step = BlockPanel::width;
  Setup setup;
  if (chunk_gemm != nullptr) {
    const Index chunk_bytes = padded_depth_ / Chunk::size * Index{sizeof(Chunk)};
    method_ = &Part::multiply_chunks;
    chunk_gemm_ = chunk_gemm->function;
    held_ = std::min(std::clamp<Index>(held_bytes / chunk_bytes / whole_tiles * whole_tiles,
                                       whole_tiles, most_chunk_rows),
                     dst.shape()[0]);
    setup.name = chunk_gemm->name;
    setup.scratch_bytes = row_bytes + (held_ * chunk_bytes);
  } else if (dst.shape()[0] < rows_worth_dequantizing) {
    method_ = &Part::multiply_rows;
    setup.name = micro::select(micro::block_gemv_table(), isa).name;
    setup.scratch_bytes = row_bytes + (row_bytes / format_.block_size);
  } else {
    step = std::max(step, tile_.panel_width);
    method_ = &Part::multiply_dequantized;
    held_ = step * std::max<Index>(held_bytes / row_bytes / step, 1);
    setup.name = tile_.name;
    setup.scratch_bytes = checked_product(held_, row_bytes);
  }
  setup.name.insert(0, "BlockGemmKernel/");
  setup.window = Window(dst.shape()).set(Window::X, {0, dst.shape()[1], step});
  setup.cycles = static_cast<double>(depth_ * step) / 16;
  setup.effort = {static_cast<double>(dst.elements()) * static_cast<double>(depth_),
                  chunk_gemm != nullptr};
  setup.tensors.emplace_back(Slot::Dst0, dst);
  for (int i = 0; i < std::ssize(inputs); ++i) setup.tensors.emplace_back(src_slot(i), inputs[i]);
  set_up(std::move(setup));
}

void BlockGemmKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& info) const {
  (Part(*this, tensors, window, info).*method_)();
}

}  // namespace muntin::cpu
