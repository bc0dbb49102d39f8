#include "cpu/gemm/gemm_kernel.hpp"

#include "core/shapes.hpp"

namespace muntin::cpu {
namespace {

class MatrixRows final : public RowSource {
 public:
  MatrixRows(micro::Rows<const float> matrix, Index depth) : RowSource(1, depth), matrix_(matrix) {}

  void locate(Range rows, Range /*segments*/, micro::Rows<const float*> table) const override {
    for (Index m = 0; m < rows.count; ++m) table[0][m] = matrix_[rows.first + m];
  }

 private:
  micro::Rows<const float> matrix_;
};

class PatchRows final : public RowSource {
 public:
  PatchRows(const Patches& patches, const float* images, float* scratch)
      : RowSource(patches.segments(), patches.depth()),
        patches_(patches),
        images_(images),
        scratch_(scratch) {}

  void locate(Range rows, Range segments, micro::Rows<const float*> table) const override {
    patches_.locate(images_, scratch_, rows, segments, table);
  }

 private:
  const Patches& patches_;
  const float* images_;
  float* scratch_;
};

Range range_of(const Window::Dimension& dimension) {
  return {dimension.start, dimension.end - dimension.start};
}

}  // namespace

GemmKernel::GemmKernel(Isa isa, const Tensors& tensors, const Activation& activation,
                       const std::optional<ops::Geometry>& geometry)
    : kernel_(&micro::select(micro::gemm_table(), isa)),
      tensors_(tensors),
      epilogue_(isa, activation) {
  if (geometry) patches_.emplace(*geometry, tensors.a.shape()[-1], tensors.a.strides()[-2]);
  const Shape& shape = tensors.dst.shape();
  set_up({.name = text("GemmKernel/{}", kernel_->name),
          .window = Window(shape).set(Window::X, {0, shape[-1], kernel_->panel_width}),
          .cycles = static_cast<double>(tensors.b.shape()[-1]) / 16,
          .scratch_bytes = patches_ ? patches_->scratch_bytes() : 0,
          .tensors = {{Slot::Src0, tensors.a},
                      {Slot::Src1, tensors.b},
                      {Slot::Src2, tensors.bias},
                      {Slot::Src3, tensors.residual},
                      {Slot::Dst0, tensors.dst}}});
}

Split GemmKernel::preferred_split(int thread_count) const {
  return split_product(tensors_.dst.shape(), thread_count);
}

void GemmKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& info) const {
  for (const Coordinates& batch : Window(window).set(Window::X, {}).set(Window::Y, {})) {
    const auto matrix = [&](Slot slot, const TensorInfo& layout) -> micro::Rows<const float> {
      if (layout.empty()) return {};
      return {source(tensors, slot) + offset_of(layout, batch), layout.strides()[-2]};
    };
    const auto multiply_by = [&](const RowSource& a) {
      const GemmProblem problem{
          .kernel = *kernel_,
          .a = a,
          .b = matrix(Slot::Src1, tensors_.b).data,
          .bias = matrix(Slot::Src2, tensors_.bias).data,
          .residual = matrix(Slot::Src3, tensors_.residual),
          .c = {destination(tensors) + offset_of(tensors_.dst, batch), tensors_.dst.strides()[-2]},
          .epilogue = epilogue_};
      multiply(problem, range_of(window[Window::Y]), range_of(window[Window::X]), *info.cpu_info);
    };
    const micro::Rows<const float> a = matrix(Slot::Src0, tensors_.a);
    if (patches_) {
      multiply_by(PatchRows(*patches_, a.data, scratch<float>(tensors, info)));
    } else {
      multiply_by(MatrixRows(a, tensors_.a.shape()[-1]));
    }
  }
}

}  // namespace muntin::cpu
