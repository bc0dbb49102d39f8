#include "cpu/depthwise/dot_kernel.hpp"

#include "microkernels/gemm/input.hpp"

namespace muntin::cpu {
namespace {

/// Interleaving a column takes as long as this many dot products.
constexpr Index interleaving_cost = 3;

bool is_better_flat(Index rows, const ops::SlidingAxis& x) {
  const Index per_plane = interleaving_cost * x.stride;
  return rows * (per_plane + ceil_div(x.kernel, 4)) < ceil_div(rows, 4) * (per_plane + x.kernel);
}

}  // namespace

bool DotDepthwiseKernel::suits(Isa isa, const ops::Geometry& geometry, const Tensor& filters) {
  // Columns that no tap reads are interleaved too.
  const ops::SlidingAxis& x = geometry.x();
  return micro::select_dots(isa) != nullptr && x.stride <= x.kernel &&
         (x.dilation == 1 || x.reach() <= x.output) &&
         std::ranges::all_of(filters.values<float>(),
                             [](float weight) { return weight >= -128 && weight < 128; });
}

DotDepthwiseKernel::DotDepthwiseKernel(Isa isa, const ops::Geometry& geometry,
                                       const Activation& activation, const TensorInfo& src,
                                       const TensorInfo& dst)
    : DepthwiseKernelBase(geometry, src, dst),
      dots_(*micro::select_dots(isa)),
      interleave_(micro::select(micro::quad_table(), isa).function),
      requantize_(micro::select(micro::requantize_table(false), isa, dst.type()).function),
      activation_(activation),
      is_flat_(is_better_flat(kernel_rows(), geometry.x())),
      shift_(micro::sign_shift(src.type(), dots_.source)),
      pitch_(round_up(dst_.channels, dots_.lanes)) {
  const ops::SlidingAxis& y = geometry.y();
  if (!is_flat_ && geometry.z().kernel == 1 && y.dilation == 1)
    sharing_rows_ = std::min(1 + (((4 * planes()) - y.kernel) / y.stride), y.output);
  // The quads and the sums should stay in L1, but neighbouring runs interleave some of the same.
  constexpr Index words_in_l1 = 2048;
  run_ = even_piece(pieces_.width(),
                    std::max({words_in_l1 / pitch_, 2 * geometry.x().reach(), Index{16}}), 8);
  const Index dot_step = (is_flat_ ? 4 : 1) * geometry.x().dilation;
  for (Index plane = 0; plane < planes(); ++plane) {
    for (Index dot = 0; dot < dots_per_plane(); ++dot)
      offsets_.push_back(((plane * quads_for(run_)) + (dot * dot_step)) * pitch_);
  }
  Setup setup = setup_for(dots_.name, src, dst, (sharing_rows_ - 1) * y.stride);
  setup.cycles /= 2;
  setup.effort.is_integer = true;
  setup.scratch_bytes +=
      ((planes() * quads_for(run_)) + run_) * pitch_ * Index{sizeof(std::int32_t)};
  set_up(std::move(setup));
}

Index DotDepthwiseKernel::quads_for(Index outputs) const {
  const ops::SlidingAxis& x = geometry_.x();
  return span_of(outputs) - (is_flat_ ? (x.kernel - 1) % 4 * x.dilation : 0);
}

Tensor DotDepthwiseKernel::packed(const Tensor& filters, std::span<const std::int32_t> bias) const {
  const Index width = geometry_.x().kernel;
  const Index rows = sharing_rows_ * std::ssize(offsets_);
  std::vector<std::uint32_t> words((rows + 1) * pitch_);
  const float* weight = data_of<float>(filters);
  for (Index c = 0; c < dst_.channels; ++c) {
    std::uint32_t& start = words[(rows * pitch_) + c];
    start = bias[c];
    for (Index tap = 0; tap < kernel_rows() * width; ++tap) {
      const auto value = static_cast<std::int32_t>(*weight++);
      start -= shift_ * value;
      for (Index row = 0; row < sharing_rows_; ++row) {
        const Index x = tap % width;
        const Index y = (tap / width) + (row * geometry_.y().stride);
        const Index dot = is_flat_ ? (y * dots_per_plane()) + (x / 4) : (y / 4 * width) + x;
        words[(((row * std::ssize(offsets_)) + dot) * pitch_) + c] |=
            (value & 0xFFU) << (8 * ((is_flat_ ? x : y) % 4));
      }
    }
  }
  return make_tensor<std::uint32_t>({rows + 1, pitch_}, words);
}

/// A byte with no tap has the weight 0, and may be any pixel's.
void DotDepthwiseKernel::interleave(const std::uint8_t* const* pixels, Index rows, Index outputs,
                                    std::int32_t* quads) const {
  const Index columns = quads_for(outputs);
  const Index dilation = geometry_.x().dilation;
  for (Index plane = 0; plane < planes(); ++plane, quads += quads_for(run_) * pitch_) {
    // The last few quads of a flat kernel's row reach beyond its pixels, with such bytes alone.
    const Index whole = is_flat_ ? std::max<Index>(span_of(outputs) - (3 * dilation), 0) : columns;
    const auto interleave_from = [&](Index first, Index count) {
      micro::Interleaving job{.quads = {quads + (first * pitch_), pitch_},
                              .extent = {count, dst_.channels},
                              .flip = static_cast<std::uint8_t>(shift_)};
      for (Index byte = 0; byte < 4; ++byte) {
        const Index row = is_flat_ ? plane : std::min((4 * plane) + byte, rows - 1);
        const Index column =
            is_flat_ ? std::min(first + (byte * dilation), span_of(outputs) - count) : first;
        job.pixels[byte] = pixels + (row * span_) + column;
      }
      interleave_(job);
    };
    interleave_from(0, whole);
    for (Index x = whole; x < columns; ++x) interleave_from(x, 1);
  }
}

void DotDepthwiseKernel::convolve(const TensorPack& tensors, const Coordinates& at, Index count,
                                  std::int32_t* scratch) const {
  std::int32_t* quads = scratch + (run_ * pitch_);
  const auto** pixels =
      reinterpret_cast<const std::uint8_t**>(quads + (planes() * quads_for(run_) * pitch_));
  const Index extra_rows = (count - 1) * geometry_.y().stride;
  locate_pixels(source<std::uint8_t>(tensors), at, pixels, extra_rows);

  const micro::Rows<const std::int32_t> weights{source<std::int32_t>(tensors, weights_slot),
                                                pitch_};
  const Index dots = std::ssize(offsets_);
  const Index stride = geometry_.x().stride;
  const micro::ByteResults results{
      outputs_at(destination<std::uint8_t>(tensors), at), source(tensors, scales_slot), zero_point_,
      static_cast<std::int32_t>(activation_.alpha), static_cast<std::int32_t>(activation_.beta)};
  for_each_piece({0, pieces_.columns(at).count}, run_, [&](Range run) {
    interleave(pixels + (run.first * stride), kernel_rows() + extra_rows, run.count, quads);
    for (Index row = 0; row < count; ++row) {
      const micro::ByteResults bytes = results.from((row * dst_.width) + run.first, 0);
      const micro::QuadRow job{.quads = {quads, stride * pitch_},
                               .offsets = offsets_,
                               .weights = weights.from(row * dots, 0),
                               .bias = weights[sharing_rows_ * dots],
                               .sums = {scratch, pitch_},
                               .extent = {run.count, dst_.channels},
                               .bytes = dots_.requantizes ? bytes : micro::ByteResults()};
      dots_.function(job);
      if (dots_.requantizes) continue;
      requantize_({.sums = job.sums,
                   .dst = bytes.dst,
                   .extent = job.extent,
                   .scales = bytes.scales,
                   .zero_point = bytes.zero_point,
                   .min = bytes.min,
                   .max = bytes.max});
    }
  });
}

void DotDepthwiseKernel::execute(const TensorPack& tensors, const Window& window,
                                 const ThreadInfo& info) const {
  const Range rows = window[Window::X];
  for (const Coordinates& at :
       Window(window).set(Window::X, {rows.first, rows.end(), sharing_rows_})) {
    convolve(tensors, at, std::min(sharing_rows_, rows.end() - at[Window::X]),
             scratch<std::int32_t>(tensors, info));
  }
}

}  // namespace muntin::cpu
