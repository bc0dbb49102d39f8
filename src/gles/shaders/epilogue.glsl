// The arguments of a GEMM, and its epilogue:
//
//     dst = activate(alpha·sum + bias + beta·addend)
//
// The bias lies behind B in its buffer, since a shader can count on only four.

#include "activation.glsl"
#include "destination.glsl"
#include "sliding.glsl"
#include "source.glsl" b
#if HAS_ADDEND
#include "source.glsl" addend
#endif

// A's rows or B's columns, which are both called lines here, in panels of `panel` lines.
struct Input {
  ivec2 batch_strides;
  int panel, panel_stride, line_stride, depth_stride;
};

struct Matrix {
  ivec2 batch_strides;
  int row_stride, column_stride;
};

layout(std140) uniform Arguments {
  // K is cut into `parts`, whose sums are `part_stride` apart.
  int rows, columns, depth, inner_batches, parts, part_depth, part_stride, bias_at;
  float alpha, beta, activation_alpha, activation_beta;
  Input a_input, b_input;
  Matrix dst_matrix, addend_matrix;
  Image image;
};

// What one work group is to do.
struct Share {
  ivec2 batch;
  int part, begin, end;
};

Share share_of(int index) {
  int part = take_if_large(index, parts);
  int batch = take_if_large(index, inner_batches);
  return Share(ivec2(batch, index), part, part * part_depth, min((part + 1) * part_depth, depth));
}

int offset_of(ivec2 batch, ivec2 strides) { return batch.x * strides.x + batch.y * strides.y; }

int offset_in(Matrix matrix, ivec2 batch, int row, int column) {
  return offset_of(batch, matrix.batch_strides) + row * matrix.row_stride +
         column * matrix.column_stride;
}

// These take four neighbours in a row, of which the first exists.

vec4 bias_of(Share share, int column) {
#if HAS_BIAS
  return b_load(offset_of(share.batch, b_input.batch_strides) + bias_at + column, 1,
                columns - column);
#else
  return vec4(0);
#endif
}

vec4 addend_of(Share share, int row, int column) {
#if HAS_ADDEND
  return addend_load(offset_in(addend_matrix, share.batch, row, column),
                     addend_matrix.column_stride, columns - column);
#else
  return vec4(0);
#endif
}

void finish(Share share, int row, int column, vec4 sums, vec4 bias, vec4 addend) {
  sums *= alpha;
  if (HAS_BIAS != 0) sums += bias;
  if (HAS_ADDEND != 0) sums += beta * addend;
  store(offset_in(dst_matrix, share.batch, row, column) + share.part * part_stride,
        dst_matrix.column_stride, columns - column,
        activate(sums, activation_alpha, activation_beta));
}

void finish(Share share, int row, int column, vec4 sums) {
  finish(share, row, column, sums, bias_of(share, column), addend_of(share, row, column));
}
