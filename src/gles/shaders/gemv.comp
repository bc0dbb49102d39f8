// A GEMM with one row. It is bound by reading B, so each invocation keeps many loads in flight.
// variants: a_FORMAT=0..3 b_FORMAT=0..3 dst_FORMAT=0..3 addend_FORMAT=0..3
// variants: b_ALONG_DEPTH=0..1 HAS_BIAS=0..1 HAS_ADDEND=0..1
// variants: ACTIVATION=0..24

#include "common.glsl"
#include "epilogue.glsl"
#include "source.glsl" a
#include "matrix_reader.glsl" b

const int blocks = 4;

vec4 add_steps(vec4 sums, int a_at, int k, int steps, mat4 b) {
  vec4 a = a_load(a_at + k * a_input.depth_stride, a_input.depth_stride, steps);
  for (int step = 0; step < 4; ++step) sums += a[step] * b[step];
  return sums;
}

void main() {
  int column = 4 * flat_index();
  if (column >= columns) return;
  Share share = share_of(work_group().z);
  int a_at = offset_of(share.batch, a_input.batch_strides);
  b_Reader reader = b_reader(share.batch, column, columns, share.begin);

  vec4 sums = vec4(0);
  int k = share.begin;
  for (; k + 4 * blocks <= share.end; k += 4 * blocks) {
    mat4 b[blocks];
    for (int i = 0; i < blocks; ++i) b[i] = b_next_block(reader, 4, 4);
    for (int i = 0; i < blocks; ++i) sums = add_steps(sums, a_at, k + 4 * i, 4, b[i]);
  }
  for (; k < share.end; k += 4) {
    sums = add_steps(sums, a_at, k, share.end - k, b_next_block(reader, share.end - k, 4));
  }
  finish(share, 0, column, sums);
}
