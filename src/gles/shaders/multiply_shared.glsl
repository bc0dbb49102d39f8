// Multiplies from shared memory, a slab of SHARED_DEPTH blocks of K at a time. The next slab is on
// its way into registers meanwhile. With two STAGES it is stored beside the last, which saves a
// barrier.

const int slab_depth = 4 * SHARED_DEPTH;
const int a_blocks = group_rows * SHARED_DEPTH;
const int b_blocks = group_columns * SHARED_DEPTH;
const int fetches = (a_blocks + b_blocks + GROUP_SIZE - 1) / GROUP_SIZE;

// A row holds one step of K: A's vectors, then B's. Every four rows, padding shifts the banks.
const int row_pitch = group_rows + group_columns;
const int block_pitch = 4 * row_pitch + 8 / SHARED_DEPTH;
const int slab_size = SHARED_DEPTH * block_pitch;
shared vec4 slabs[STAGES * slab_size];

a_Reader fetched_rows[fetches];
b_Reader fetched_columns[fetches];
mat4 fetched[fetches];

// Which block of a slab this invocation fetches: its place in a row, and its place along K.
// Neighbours take blocks that are neighbours in memory.
ivec2 block_of(int fetch) {
  uint index = gl_LocalInvocationIndex + uint(fetch * GROUP_SIZE);
  bool is_a = index < uint(a_blocks);
  if ((is_a && a_ALONG_DEPTH != 0) || (!is_a && b_ALONG_DEPTH != 0)) {
    return ivec2(index / uint(SHARED_DEPTH), index % uint(SHARED_DEPTH));
  }
  if (is_a) return ivec2(index % uint(group_rows), index / uint(group_rows));
  index -= uint(a_blocks);
  return ivec2(uint(group_rows) + index % uint(group_columns), index / uint(group_columns));
}

bool has_block(int fetch) {
  return (fetch + 1) * GROUP_SIZE <= a_blocks + b_blocks ||
         int(gl_LocalInvocationIndex) + fetch * GROUP_SIZE < a_blocks + b_blocks;
}

// Fetches the next slab, from whose start on there are `left` steps of K.
void fetch_slab(int left) {
  for (int f = 0; f < fetches; ++f) {
    int steps = left - 4 * block_of(f).y;
    if (f * GROUP_SIZE < a_blocks && int(gl_LocalInvocationIndex) + f * GROUP_SIZE < a_blocks) {
#if A_KIND != MATRIX
      find_tap(fetched_rows[f]);
#endif
      fetched[f] = a_next_block(fetched_rows[f], steps, slab_depth);
    } else if ((f + 1) * GROUP_SIZE > a_blocks && has_block(f)) {
      fetched[f] = b_next_block(fetched_columns[f], steps, slab_depth);
    }
  }
}

void store_slab(int slab) {
  for (int f = 0; f < fetches; ++f) {
    int at = slab + block_of(f).y * block_pitch + block_of(f).x;
    for (int step = 0; step < 4; ++step) {
      if (has_block(f)) slabs[at + step * row_pitch] = fetched[f][step];
    }
  }
}

void multiply_step(int row, ivec2 own) {
  vec4 b[TILE_COLUMNS];
  for (int j = 0; j < TILE_COLUMNS; ++j) b[j] = slabs[row + group_rows + own.x + j * width];
  for (int i = 0; i < TILE_ROWS; ++i) {
    vec4 a = slabs[row + own.y + i * height];
    for (int j = 0; j < TILE_COLUMNS; ++j) accumulate(i, j, a, b[j]);
  }
}

void multiply(Share share, ivec2 corner, ivec2 own) {
  for (int f = 0; f < fetches; ++f) {
    ivec2 first = 4 * (corner + max(block_of(f).x - ivec2(group_rows, 0), 0));
    int k = share.begin + 4 * block_of(f).y;
    fetched_rows[f] = a_reader(share.batch, first.y, rows, k);
    fetched_columns[f] = b_reader(share.batch, first.x, columns, k);
  }
  fetch_slab(share.end - share.begin);
  int slab = 0;
  for (int left = share.end - share.begin; left > 0; left -= slab_depth) {
    store_slab(slab);
    memoryBarrierShared();
    barrier();
    fetch_slab(left - slab_depth);
    for (int block = 0; block < SHARED_DEPTH; ++block) {
      for (int step = 0; step < 4; ++step) {
        multiply_step(slab + block * block_pitch + step * row_pitch, own);
      }
    }
#if STAGES == 1
    memoryBarrierShared();
    barrier();
#else
    slab = slab_size - slab;
#endif
  }
}
