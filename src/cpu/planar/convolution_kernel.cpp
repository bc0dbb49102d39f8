#include "cpu/planar/convolution_kernel.hpp"

#include "core/shape_math.hpp"

namespace muntin::cpu {

/// One thread's tiles.
class PlanarConvolutionKernel::Job {
 public:
  Job(const PlanarConvolutionKernel& kernel, const TensorPack& tensors, const float** scratch)
      : kernel_(kernel),
        tiling_(kernel.tiling_),
        src_(source(tensors)),
        weights_(source(tensors, weights_slot)),
        bias_(source(tensors, bias_slot)),
        dst_(destination(tensors)),
        rows_(scratch),
        phase_weights_(reinterpret_cast<float*>(rows_ + kernel.most_terms_)),
        staged_(phase_weights_ + (kernel.results_ * kernel.most_terms_)),
        phases_(staged_ + tiling_.staged_floats()) {}

  static Index scratch_bytes(const PlanarConvolutionKernel& kernel) {
    const PlaneTiling& tiling = kernel.tiling_;
    const Index period = tiling.x().period();
    const Index phases = period == 1 ? 0 : (kernel.results_ + 1) * period * tiling.tile_size();
    const Index floats = (kernel.results_ * kernel.most_terms_) + tiling.staged_floats() + phases;
    return (kernel.most_terms_ * Index{sizeof(float*)}) + (floats * Index{sizeof(float)});
  }

  void compute(const PlaneTiling::Tile& tile) {
    const Polyphase& z = tiling_.z();
    const Polyphase& y = tiling_.y();
    const Polyphase& x = tiling_.x();
    tiling_.stage(src_, tile, staged_);
    first_result_ = tile.group % kernel_.groups_ * kernel_.results_;
    const Index first = tile.columns.first * x.period();
    const Index columns = std::min(tile.columns.count * x.period(), x.output - first);
    for (Index front = 0; front < z.period(); ++front) {
      const Index depth = (tile.depth * z.period()) + front;
      for (Index top = 0; top < y.period() && depth < z.output; ++top) {
        const Range rows = y.positions_of(top, tile.rows);
        if (rows.count == 0) continue;
        const Index offset = tiling_.offset_in_results(tile.group * kernel_.results_, depth,
                                                       (rows.first * y.period()) + top, first);
        write_rows(((front * y.period()) + top) * x.period(),
                   {dst_ + offset, y.period() * x.output}, {rows.count, columns});
      }
    }
  }

 private:
  /// In all results, from the phases that start at `phase`.
  void write_rows(Index phase, micro::Rows<float> dst, micro::Extent extent) {
    const Index period = tiling_.x().period();
    const Index plane = tiling_.offset_in_results(1, 0, 0, 0);
    if (period == 1) {
      sum(phase, dst, extent, plane);
    } else {
      const Index width = ceil_div(extent.columns, period);
      const Index size = extent.rows * width;
      for (Index i = 0; i < period; ++i) {
        sum(phase + i, {phases_ + (i * size), width}, {extent.rows, width}, period * size);
      }
      float* merged = phases_ + (kernel_.results_ * period * size);
      for (Index result = 0; result < kernel_.results_; ++result) {
        kernel_.transpose_({phases_ + (result * period * size), size}, {merged, period},
                           {period, size});
        kernel_.copy_({merged, period * width}, dst.from(0, result * plane), extent);
      }
    }
    for (Index result = 0; result < kernel_.results_; ++result) {
      kernel_.epilogue_.apply(dst.from(0, result * plane), extent);
    }
  }

  void sum(Index phase, micro::Rows<float> dst, micro::Extent extent, Index result_step) {
    const std::vector<PlaneTiling::Tap>& terms = kernel_.terms_[phase];
    const Index count = std::ssize(terms);
    for (Index i = 0; i < count; ++i) rows_[i] = staged_ + terms[i].offset;
    kernel_.implementation_.function({.rows = rows_,
                                      .weights = weights_of(terms),
                                      .count = count,
                                      .dst = dst.data,
                                      .columns = extent.columns,
                                      .repeats = extent.rows,
                                      .rows_step = tiling_.row_step(),
                                      .dst_step = dst.stride,
                                      .results = kernel_.results_,
                                      .result_step = result_step,
                                      .bias = bias_ != nullptr ? bias_ + first_result_ : nullptr});
  }

  const float* weights_of(const std::vector<PlaneTiling::Tap>& terms) {
    if (weights_ == nullptr) {
      std::fill_n(phase_weights_, terms.size(), 1.0F);
      return phase_weights_;
    }
    const micro::Rows<const float> weights{weights_, kernel_.weights_per_result_};
    if (std::ssize(terms) == weights.stride) return weights[first_result_];
    float* next = phase_weights_;
    for (Index result = first_result_; result < first_result_ + kernel_.results_; ++result) {
      for (const PlaneTiling::Tap& term : terms) *next++ = weights[result][term.index];
    }
    return phase_weights_;
  }

  const PlanarConvolutionKernel& kernel_;
  const PlaneTiling& tiling_;
  const float* src_;
  const float* weights_;
  const float* bias_;
  float* dst_;
  const float** rows_;
  float* phase_weights_;
  float* staged_;
  /// Each result's phases along a row, and then room to merge those of one.
  float* phases_;
  /// The first output channel of the tile's group.
  Index first_result_ = 0;
};

PlanarConvolutionKernel::PlanarConvolutionKernel(Isa isa, const Tensors& tensors,
                                                 const PlaneTiling::Settings& settings,
                                                 const Activation& activation)
    : implementation_(micro::select(micro::blend_sum_table(), isa)),
      transpose_(micro::select(micro::transpose_table(), isa, DataType::U32).function),
      copy_(micro::select(micro::copy_table(), isa, DataType::U32).function),
      tiling_(isa, settings),
      epilogue_(isa, activation),
      groups_(tensors.dst.shape()[1] / settings.results),
      results_(settings.results),
      weights_per_result_(tensors.weights.elements() / tensors.dst.shape()[1]) {
  const Index taps = settings.geometry.sizes(&ops::SlidingAxis::kernel).elements();
  Index all_terms = 0;
  for_each_position(
      {tiling_.z().period(), tiling_.y().period(), tiling_.x().period()}, [&](const Dims& phase) {
        const std::vector<PlaneTiling::Tap> phase_taps = tiling_.taps_of(phase);
        std::vector<PlaneTiling::Tap>& terms = terms_.emplace_back();
        for (Index plane = 0; plane < weights_per_result_ / taps; ++plane) {
          for (const auto [index, offset] : phase_taps) {
            terms.push_back({(plane * taps) + index, (plane * tiling_.plane_step()) + offset});
          }
        }
        if (tensors.weights.empty()) {
          for (const auto [index, offset] : phase_taps) {
            terms.push_back({index, (index * tiling_.plane_step()) + offset});
          }
        }
        most_terms_ = std::max(most_terms_, std::ssize(terms));
        all_terms += std::ssize(terms);
      });
  const Window window = tiling_.window(tensors.dst.shape()[0] * groups_);
  const double sums = static_cast<double>(results_ * all_terms * tiling_.tile_size());
  set_up({.name = text("PlanarConvolutionKernel/{}", implementation_.name),
          .window = window,
          .cycles = 200 + ((sums + static_cast<double>(2 * tiling_.staged_floats())) / 8),
          .scratch_bytes = Job::scratch_bytes(*this),
          .tensors = {{Slot::Src0, tensors.src},
                      {weights_slot, tensors.weights},
                      {bias_slot, tensors.bias},
                      {Slot::Dst0, tensors.dst}},
          .effort = {sums * static_cast<double>(window.iterations())}});
}

void PlanarConvolutionKernel::execute(const TensorPack& tensors, const Window& window,
                                      const ThreadInfo& info) const {
  Job job(*this, tensors, scratch<const float*>(tensors, info));
  for (const Coordinates& at : window) job.compute(tiling_.tile_at(at));
}

}  // namespace muntin::cpu
