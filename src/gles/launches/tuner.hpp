#pragma once

#include "gles/launches/product.hpp"

namespace muntin::gles {

struct Timing {
  Tiling tiling;
  double seconds;
};

/// The default for the emitter's target, unless the context tunes. Then it is the fastest of the
/// candidates, timed on tensors of the tuner's own, once for each problem and cache folder.
Tiling choose_tiling(const Emitter& emitter, const Product& product);

inline void add_product(Emitter& emitter, const Product& product) {
  add_product(emitter, product, choose_tiling(emitter, product));
}

}  // namespace muntin::gles
