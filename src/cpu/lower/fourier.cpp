#include "cpu/kernels/fourier_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"

namespace muntin::cpu {

Lowered lower_fourier(const ops::Fourier& op, const Site& site) {
  if (!site.is_f32()) return {};
  const Operand src = site.input(0, Arrangement::Dense);
  const Operand dst = site.destination(Arrangement::Dense);
  site.assembler.add(site.assembler.make<FourierKernel>(ops::FourierLines<float>(op, site.views),
                                                        src.info, dst.info),
                     {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return {dst};
}

}  // namespace muntin::cpu
