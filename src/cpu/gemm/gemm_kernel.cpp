#include "cpu/gemm/gemm_kernel.hpp"

namespace muntin::cpu {

class GemmKernel::Job final : public GemmJob<float> {
 public:
  Job(const GemmKernel& kernel, const Matrices& matrices, float* scratch)
      : kernel_(kernel), matrices_(matrices), scratch_(scratch) {
    segments = kernel.patches_ ? kernel.patches_->segments() : 1;
    depth = kernel.patches_ ? kernel.patches_->depth()
                            : kernel.kernel_.steps_for(kernel.tensors().a.shape()[-1]);
    b = matrices.b;
    bias = static_cast<const float*>(matrices.bias);
    if (kernel.is_staged_) {
      staging = std::exchange(scratch_, scratch + staged_sums);
      return;
    }
    addend = matrices.addend.as<const float>();
    c = matrices.dst.as<float>();
    if (kernel.epilogue_.clamps()) clamp = {kernel.epilogue_.min(), kernel.epilogue_.max()};
  }

  void locate(const DepthBlock& block, micro::Rows<const float*> table) override {
    const micro::Rows<const void>& a = matrices_.a;
    if (kernel_.patches_) {
      return kernel_.patches_->locate(static_cast<const float*>(a.data), kernel_.ring(), scratch_,
                                      block, table);
    }
    if (kernel_.convert_input_ == nullptr) {
      return point_to_rows(a.as<const float>().from(block.rows.first, block.stretch.first), block,
                           table);
    }
    const micro::Rows<float> wide{scratch_, widened_stride(block.stretch.count)};
    const TensorInfo& info = kernel_.tensors().a;
    const Index per_step = kernel_.kernel_.elements_per_step();
    const Index first = per_step * block.stretch.first;
    kernel_.convert_input_(
        a.from(block.rows.first, first, element_size(info.type())), wide,
        {block.rows.count, std::min(per_step * block.stretch.count, info.shape()[-1] - first)},
        block.stretch.count);
    point_to_rows<float>(wide, block, table);
  }

  void finish(micro::Rows<float> sums, Range rows, Range columns) override {
    const micro::Extent extent{rows.count, columns.count};
    if (!kernel_.is_staged_) return kernel_.epilogue_.finish(sums, extent);
    const Index size = element_size(kernel_.tensors().dst.type());
    const bool broadcasts = kernel_.broadcasts_addend_;
    kernel_.scale_({.sums = sums,
                    .extent = extent,
                    .alpha = kernel_.settings_.alpha,
                    .beta = kernel_.settings_.beta,
                    .c = matrices_.addend.from(rows.first, broadcasts ? 0 : columns.first, size),
                    .broadcasts_c = broadcasts});
    kernel_.epilogue_.apply(sums, extent);
    kernel_.narrow_(sums, matrices_.dst.from(rows.first, columns.first, size), extent);
  }

 private:
  const GemmKernel& kernel_;
  const Matrices& matrices_;
  float* scratch_;
};

GemmKernel::GemmKernel(Isa isa, const Tensors& tensors, const Settings& settings)
    : GemmKernelBase(tensors, settings.geometry),
      kernel_(micro::select_float_gemm(isa, settings.weights.value_or(tensors.dst.type()),
                                       settings.precision)),
      settings_(settings),
      broadcasts_addend_(!tensors.addend.empty() &&
                         tensors.addend.shape()[-1] != tensors.dst.shape()[-1]),
      is_staged_(tensors.dst.type() != DataType::F32 || settings.alpha != 1 || settings.beta != 1 ||
                 broadcasts_addend_),
      epilogue_(isa, settings.activation),
      convert_input_(
          tensors.dst.type() == kernel_.source || settings.geometry
              ? nullptr
              : micro::select(micro::convert_input_table(kernel_.source), isa, tensors.dst.type())
                    .function),
      scale_(micro::select(micro::scale_table(), isa, tensors.dst.type()).function),
      narrow_(micro::select(micro::narrow_table(), isa, tensors.dst.type()).function) {
  const Index depth = tensors.a.shape()[-1];
  Index words = is_staged_ ? staged_sums : 0;
  if (convert_input_ != nullptr)
    words += widened_words(kernel_.steps_for(depth), kernel_.depth_block);
  if (settings.geometry) {
    patches_.emplace(*settings.geometry, std::vector<float>(depth), tensors.a.strides()[-2]);
    words += patches_->scratch_words();
  }
  set_up_gemm("GemmKernel", kernel_, words);
}

void GemmKernel::multiply_matrices(const Matrices& matrices, const Window& window, void* scratch,
                                   const CpuInfo& cpu) const {
  Job job(*this, matrices, static_cast<float*>(scratch));
  multiply(kernel_, job, window[Window::Y], window[Window::X], cpu);
}

}  // namespace muntin::cpu
