// Adds up, in order, the parts of a GEMM whose K was cut. They are a, with `depth` parts.
// variants: a_FORMAT=1 b_FORMAT=0..3 dst_FORMAT=0..3 addend_FORMAT=0..3
// variants: HAS_BIAS=0..1 HAS_ADDEND=0..1 ACTIVATION=0..24

#include "common.glsl"
#include "epilogue.glsl"
#include "source.glsl" a

const int loads = 8;

void main() {
  int row = flat_index();
  int column = 4 * take(row, (columns + 3) >> 2);
  if (row >= rows) return;
  Share share = share_of(work_group().z);
  int at = offset_of(share.batch, a_input.batch_strides) + row * a_input.line_stride + column;

  vec4 sums = vec4(0);
  for (int first = 0; first < depth; first += loads) {
    vec4 loaded[loads];
    for (int i = 0; i < loads; ++i) {
      loaded[i] = a_load(at + min(first + i, depth - 1) * a_input.depth_stride, 1, 4);
    }
    for (int i = 0; i < loads; ++i) sums += mix(vec4(0), loaded[i], bvec4(first + i < depth));
  }
  finish(share, row, column, sums);
}
