#include "muntin/cpu/arithmetic_kernel.hpp"

#include "core/kernel_checks.hpp"
#include "core/shape_math.hpp"
#include "core/tensor_views.hpp"
#include "cpu/kernels/row_loops.hpp"
#include "cpu/kernels/selection.hpp"
#include "cpu/kernels/workload.hpp"
#include "microkernels/elementwise/arithmetic.hpp"

namespace muntin::cpu {
namespace {

constexpr std::string_view arithmetic_name = "ArithmeticKernel";
/// Whoever asks for no more elements of a large result than this, is about to read them.
constexpr Index largest_cached_part = 8192;

TensorInfo checked_output(ArithmeticOperation operation, const TensorInfo& src0,
                          const TensorInfo& src1, const TensorInfo& dst) {
  return in_kernel(arithmetic_name, [&] {
    using enum DataType;
    check_tensor("src0", src0, {F32, F16, S32, S16, QASYMM8, QASYMM8_SIGNED});
    check_same_type("src1", src1, "src0", src0);
    require(operation <= ArithmeticOperation::Prelu, "there is no operation number {}",
            static_cast<int>(operation));
    if (operation == ArithmeticOperation::Power && !is_float(src0.type())) {
      fail(ErrorCode::Unsupported, "Power takes F32 or F16, not {}", src0.type());
    }
    return settle_output("dst", dst, with_shape(src0, broadcast(src0.shape(), src1.shape())));
  });
}

/// `large_sources` is how many of the two are as large as dst.
double cycles_per_element(const ElementwiseKernel& kernel, int large_sources) {
  if (kernel.operation == ArithmeticOperation::Power) return 16;
  const bool divides_integers = kernel.operation == ArithmeticOperation::Div &&
                                !is_float(kernel.type) && !is_quantized(kernel.type);
  if (kernel.isa == Isa::Portable || divides_integers) return 2;
  // L2 moves 32 bytes in a cycle, and dst is read before it is written.
  return is_quantized(kernel.type) ? 0.6 : element_size(kernel.type) * (large_sources + 2) / 32.0;
}

}  // namespace

/// The calls of a micro-kernel that cover a window, but for the tensors' addresses.
class ArithmeticKernel::Walk {
 public:
  Walk(const Window& window, const TensorInfo& src0, const TensorInfo& src1, const TensorInfo& dst)
      : loops_(window, {broadcast_strides(src0, dst.shape()), broadcast_strides(src1, dst.shape()),
                        dst.strides()}),
        block_{
            .src0 = source(src0, 0),
            .src1 = source(src1, 1),
            .dst = {nullptr, loops_.row_stride(2), dst.quantization().scale(),
                    dst.quantization().zero_point()},
            .rows = loops_.extent().rows,
            .columns = loops_.extent().columns,
            .streams = outgrows_caches(dst.bytes()) && window.iterations() > largest_cached_part},
        size_(element_size(dst.type())) {}

  void run(ElementwiseFunction function, const ConstTensorView& src0, const ConstTensorView& src1,
           const TensorView& dst) const {
    ElementwiseBlock block = block_;
    // Memory that is read anyway is better written through the cache.
    block.streams = block.streams && dst.data() != src0.data() && dst.data() != src1.data();
    loops_.for_each([&](const auto& at) {
      block.src0.data = data_of<std::byte>(src0) + (at[0] * size_);
      block.src1.data = data_of<std::byte>(src1) + (at[1] * size_);
      block.dst.data = data_of<std::byte>(dst) + (at[2] * size_);
      function(block);
    });
  }

 private:
  ElementwiseBlock::Source source(const TensorInfo& src, std::size_t index) const {
    return {nullptr, loops_.row_stride(index), loops_.is_broadcast(index),
            src.quantization().scale(), src.quantization().zero_point()};
  }

  RowLoops<3> loops_;
  ElementwiseBlock block_;
  Index size_;
};

Status ArithmeticKernel::validate(ArithmeticOperation operation, const TensorInfo& src0,
                                  const TensorInfo& src1, const TensorInfo& dst) {
  return status_of([&] { checked_output(operation, src0, src1, dst); });
}

void ArithmeticKernel::configure(ArithmeticOperation operation, const TensorInfo& src0,
                                 const TensorInfo& src1, TensorInfo& dst) {
  const TensorInfo output = checked_output(operation, src0, src1, dst);
  implementation_ = get_implementation({src0.type(), isa(), operation});
  whole_ = std::make_shared<Walk>(Window(output.shape()), src0, src1, output);
  const int large_sources =
      src0.elements() == output.elements() && src1.elements() == output.elements() ? 2 : 1;
  mws_ = positions_worth_a_thread(cycles_per_element(*implementation_, large_sources));
  configure_kernel(Window(output.shape()),
                   {{Slot::Src0, src0}, {Slot::Src1, src1}, {Slot::Dst0, output}});
  dst = output;
}

std::string ArithmeticKernel::name() const { return name_with(arithmetic_name, implementation_); }

std::size_t ArithmeticKernel::get_mws(const CpuInfo& /*cpu*/, std::size_t /*thread_count*/) const {
  return mws_;
}

std::span<const ElementwiseKernel> ArithmeticKernel::get_available_kernels() {
  return micro::arithmetic_table();
}

const ElementwiseKernel* ArithmeticKernel::get_implementation(const ElementwiseSelector& selector,
                                                              KernelSelectionType selection) {
  return first_selected(get_available_kernels(), selector, selection);
}

void ArithmeticKernel::execute(const TensorPack& tensors, const Window& window,
                               const ThreadInfo& /*info*/) const {
  const ConstTensorView& src0 = *tensors.get_const_tensor(Slot::Src0);
  const ConstTensorView& src1 = *tensors.get_const_tensor(Slot::Src1);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const ElementwiseFunction function = implementation_->function;
  if (&window == &this->window()) return whole_->run(function, src0, src1, dst);
  Walk(window, src0.info(), src1.info(), dst.info()).run(function, src0, src1, dst);
}

}  // namespace muntin::cpu
