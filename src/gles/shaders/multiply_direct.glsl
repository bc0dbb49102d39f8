// Multiplies straight from the buffers, for GPUs whose shared memory is no faster than their cache.

a_Lines own_rows[TILE_ROWS];
b_Lines own_columns[TILE_COLUMNS];

void multiply_steps(int k, int steps) {
  mat4 b[TILE_COLUMNS];
  for (int j = 0; j < TILE_COLUMNS; ++j) b[j] = b_tile(own_columns[j], k, steps);
  for (int i = 0; i < TILE_ROWS; ++i) {
    mat4 a = a_tile(own_rows[i], k, steps);
    for (int j = 0; j < TILE_COLUMNS; ++j) {
      for (int step = 0; step < 4; ++step) accumulate(i, j, a[step], b[j][step]);
    }
  }
}

void multiply(Share share, ivec2 corner, ivec2 own) {
  ivec2 first = 4 * (corner + own);
  if (first.x >= columns || first.y >= rows) return;
  for (int i = 0; i < TILE_ROWS; ++i) {
    own_rows[i] = a_lines(share.batch, first.y + 4 * i * height, rows);
  }
  for (int j = 0; j < TILE_COLUMNS; ++j) {
    own_columns[j] = b_lines(share.batch, first.x + 4 * j * width, columns);
  }
  int k = share.begin;
  for (; k + 4 <= share.end; k += 4) multiply_steps(k, 4);
#if A_KIND == MATRIX
  if (k < share.end) multiply_steps(k, share.end - k);
#endif
}
