// A matmul, or a convolution as an implicit GEMM. An invocation sums TILE_ROWS by
// TILE_COLUMNS blocks of 4x4 in registers. They lie a work group's width apart, so that neighbours
// read and write neighbouring vectors. Every variant adds its products in the order of K.
// variants: A_KIND=0..2 a_ALONG_DEPTH=0..1 b_ALONG_DEPTH=0..1 SHARED_DEPTH=0,2,4 STAGES=1..2
// variants: a_FORMAT=0..3 b_FORMAT=0..3 dst_FORMAT=0..3 addend_FORMAT=0..3
// variants: TILE_ROWS=1,2,4 TILE_COLUMNS=1..2 HAS_BIAS=0..1 HAS_ADDEND=0..1 UNROLLS=0..1 QUADS=0..1
// variants: LOCAL_SIZE_X=1,4,8,16 LOCAL_SIZE_Y=1,8,16 LOCAL_SIZE_Z=1,2
// variants: ACTIVATION=0..24
// shared bytes: STAGES * (64 * SHARED_DEPTH * (LOCAL_SIZE_Y * LOCAL_SIZE_Z * TILE_ROWS + LOCAL_SIZE_X * TILE_COLUMNS) + 128)

#if UNROLLS
#pragma optionNV(unroll all)
#endif

#define MATRIX 0
#define PATCHES 1
#define TRANSPOSED_PATCHES 2

#include "common.glsl"
#include "epilogue.glsl"
#include "source.glsl" a
#include "matrix_reader.glsl" b
#if A_KIND == MATRIX
#include "matrix_reader.glsl" a
#else
#include "patches.glsl"
#endif

// The work group, in invocations and in blocks.
const int width = LOCAL_SIZE_X;
const int height = LOCAL_SIZE_Y * LOCAL_SIZE_Z;
const int group_rows = height * TILE_ROWS;
const int group_columns = width * TILE_COLUMNS;

vec4 sums[4 * TILE_ROWS * TILE_COLUMNS];

// One step of K for one block.
void accumulate(int i, int j, vec4 a, vec4 b) {
  int at = 4 * (i * TILE_COLUMNS + j);
  sums[at] += a.x * b;
  sums[at + 1] += a.y * b;
  sums[at + 2] += a.z * b;
  sums[at + 3] += a.w * b;
}

#if SHARED_DEPTH == 0
#include "multiply_direct.glsl"
#else
#include "multiply_shared.glsl"
#endif

// This invocation's first block, within the work group's.
ivec2 own_block() {
  int index = int(gl_LocalInvocationIndex);
#if QUADS && LOCAL_SIZE_X % 2 == 0 && LOCAL_SIZE_Y % 2 == 0
  // Where neighbours read the same vector of shared memory, NVIDIA serves twice as many at once.
  int quad = index >> 2;
  return 2 * ivec2(quad % (width / 2), quad / (width / 2)) + (ivec2(index, index >> 1) & 1);
#else
  return ivec2(gl_LocalInvocationID.x, index / width);
#endif
}

// Stores the blocks (i, j), for all i. No load can pass a store, so the loads all come first.
void finish_column(Share share, int first_row, int column, int j) {
  vec4 bias = bias_of(share, column);
  vec4 addends[4 * TILE_ROWS];
  for (int i = 0; i < 4 * TILE_ROWS; ++i) {
    addends[i] = addend_of(share, min(first_row + i / 4 * 4 * height + i % 4, rows - 1), column);
  }
  for (int i = 0; i < TILE_ROWS; ++i) {
    for (int line = 0; line < 4; ++line) {
      int row = first_row + 4 * i * height + line;
      vec4 sum = sums[4 * (i * TILE_COLUMNS + j) + line];
      if (row < rows) finish(share, row, column, sum, bias, addends[4 * i + line]);
    }
  }
}

void main() {
  Share share = share_of(work_group().z);
  ivec2 corner = work_group().xy * ivec2(group_columns, group_rows);
  ivec2 own = own_block();
  for (int i = 0; i < sums.length(); ++i) sums[i] = vec4(0);
  multiply(share, corner, own);

  ivec2 first = 4 * (corner + own);
  for (int j = 0; j < TILE_COLUMNS; ++j) {
    int column = first.x + 4 * j * width;
    if (column < columns) finish_column(share, first.y, column, j);
  }
}
