#include "cpu/blocks/block_gemm_kernel.hpp"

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
constexpr Index most_chunk_rows = 64;
/// What the scratch may take of L2.
constexpr Index held_bytes = Index{192} << 10;

class DequantizedJob final : public GemmJob<float> {
 public:
  explicit DequantizedJob(micro::Rows<const float> a) : a_(a) {}

  void locate(const DepthBlock& block, micro::Rows<const float*> table) override {
    point_to_rows(a_.from(block.rows.first, block.stretch.first), block, table);
  }
  void finish(micro::Rows<float> /*sums*/, Range /*rows*/, Range /*columns*/) override {}

 private:
  micro::Rows<const float> a_;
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
        tensors_(tensors),
        cpu_(*info.cpu_info),
        rows_(window[Window::Y]),
        columns_(window[Window::X]),
        a_{source(tensors), tensors.get_const_tensor(Slot::Src0)->info().strides()[0]},
        c_{destination(tensors), tensors.get_tensor(Slot::Dst0)->info().strides()[0]},
        bias_(source(tensors, src_slot(BlockMatMul::bias))),
        scratch_(kernel.scratch<float>(tensors, info)) {}

  void multiply_chunks() const {
    const Index count = kernel_.padded_depth_ / Chunk::size;
    const micro::Rows<Chunk> chunks{reinterpret_cast<Chunk*>(scratch_ + kernel_.padded_depth_),
                                    count};
    std::array<float, most_chunk_rows * BlockPanel::width> sums;
    for_each_piece(rows_, kernel_.held_, [&](Range rows) {
      for (Index m = 0; m < rows.count; ++m) {
        kernel_.quantize_(padded_row(rows.first + m), std::span(chunks[m], count),
                          kernel_.format_.bits);
      }
      for_each_piece(columns_, BlockPanel::width, [&](Range columns) {
        kernel_.chunk_gemm_(panel_at(columns.first), chunks, rows.count, sums.data());
        for (Index m = 0; m < rows.count; ++m)
          store(&sums[m * BlockPanel::width], rows.first + m, columns);
      });
    });
  }

  void multiply_rows() const {
    const Index size = kernel_.format_.block_size;
    float* block_sums = scratch_ + kernel_.padded_depth_;
    std::array<float, BlockPanel::width> sums;
    for (Index m = rows_.first; m < rows_.end(); ++m) {
      const float* row = padded_row(m);
      for (Index k = 0; k < kernel_.padded_depth_; k += size)
        block_sums[k / size] = std::reduce(row + k, row + k + size);
      for_each_piece(columns_, BlockPanel::width, [&](Range columns) {
        kernel_.gemv_(panel_at(columns.first), row, block_sums, sums.data());
        store(sums.data(), m, columns);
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
      DequantizedJob job(a_);
      job.depth = depth;
      job.b = reinterpret_cast<const std::byte*>(scratch_);
      job.bias = bias_ != nullptr ? bias_ + columns.first : nullptr;
      job.c = c_.from(0, columns.first);
      multiply(kernel_.tile_, job, rows_, {0, columns.count}, cpu_);
    });
  }

 private:
  /// The panel that has this column.
  BlockPanel panel_at(Index column) const {
    const auto array = [&](int input) -> const std::int32_t* {
      const ConstTensorView* packed = tensors_.get_const_tensor(src_slot(input));
      if (packed == nullptr) return nullptr;
      return data_of<std::int32_t>(*packed) +
             (column / BlockPanel::width * packed->info().strides()[0]);
    };
    return {.values = array(BlockMatMul::values),
            .scales = reinterpret_cast<const float*>(array(BlockMatMul::scales)),
            .zero_points = array(BlockMatMul::zero_points),
            .blocks = kernel_.padded_depth_ / kernel_.format_.block_size,
            .block_size = kernel_.format_.block_size,
            .bits = kernel_.format_.bits};
  }

  /// If the row ends within a block, a copy at the start of the scratch that zeros fill up.
  const float* padded_row(Index m) const {
    if (kernel_.depth_ == kernel_.padded_depth_) return a_[m];
    std::fill(std::copy_n(a_[m], kernel_.depth_, scratch_), scratch_ + kernel_.padded_depth_, 0.0F);
    return scratch_;
  }

  void store(const float* sums, Index m, Range columns) const {
    float* to = c_[m] + columns.first;
    for (Index n = 0; n < columns.count; ++n)
      to[n] = sums[n] + (bias_ != nullptr ? bias_[columns.first + n] : 0);
  }

  const BlockGemmKernel& kernel_;
  const TensorPack& tensors_;
  const CpuInfo& cpu_;
  Range rows_;
  Range columns_;
  micro::Rows<const float> a_;
  micro::Rows<float> c_;
  const float* bias_;
  float* scratch_;
};

BlockGemmKernel::BlockGemmKernel(Isa isa, const BlockMatMul& op,
                                 const std::vector<TensorInfo>& inputs, const TensorInfo& dst)
    : format_(op.format),
      depth_(inputs[BlockMatMul::data].shape()[1]),
      padded_depth_(round_up(depth_, format_.block_size)),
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
    held_ = std::min(std::clamp<Index>(held_bytes / chunk_bytes / 4 * 4, 4, most_chunk_rows),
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
