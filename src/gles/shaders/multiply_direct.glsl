// Multiplies straight from the buffers, for GPUs whose shared memory is no faster than their cache.

a_Reader own_rows[TILE_ROWS];
b_Reader own_columns[TILE_COLUMNS];

void multiply_steps(int steps) {
#if A_KIND != MATRIX
  // While no block takes up registers.
  for (int i = 0; i < TILE_ROWS; ++i) find_tap(own_rows[i]);
#endif
  mat4 b[TILE_COLUMNS];
  for (int j = 0; j < TILE_COLUMNS; ++j) b[j] = b_next_block(own_columns[j], steps, 4);
  for (int i = 0; i < TILE_ROWS; ++i) {
    mat4 a = a_next_block(own_rows[i], steps, 4);
    for (int j = 0; j < TILE_COLUMNS; ++j) {
      for (int step = 0; step < 4; ++step) accumulate(i, j, a[step], b[j][step]);
    }
  }
}

void multiply(Share share, ivec2 corner, ivec2 own) {
  ivec2 first = 4 * (corner + own);
  if (first.x >= columns || first.y >= rows) return;
  for (int i = 0; i < TILE_ROWS; ++i) {
    own_rows[i] = a_reader(share.batch, first.y + 4 * i * height, rows, share.begin);
  }
  for (int j = 0; j < TILE_COLUMNS; ++j) {
    own_columns[j] = b_reader(share.batch, first.x + 4 * j * width, columns, share.begin);
  }
  int left = share.end - share.begin;
  for (; left >= 4; left -= 4) multiply_steps(4);
#if A_KIND == MATRIX
  if (left > 0) multiply_steps(left);
#endif
}
