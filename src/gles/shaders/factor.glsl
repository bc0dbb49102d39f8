// Reads the factor $ in blocks of 4 lines by 4 steps of K, with vectors along whichever suits it.

struct $_Lines {
  int at, count;
};

// Lines past the last repeat earlier ones; their sums are never stored.
$_Lines $_lines(ivec2 batch, int first, int total) {
  first = min(first, (total - 1) & ~3);
  int count = total - first;
  int in_panel = take(first, $_factor.panel);
  return $_Lines(offset_of(batch, $_factor.batch_strides) + first * $_factor.panel_stride +
                     in_panel * $_factor.line_stride, count);
}

// Column i holds step k + i of each line, or zeros from `steps` on.
mat4 $_tile($_Lines lines, int k, int steps) {
  int at = lines.at + k * $_factor.depth_stride;
  mat4 tile = mat4(0);
  for (int i = 0; i < 4; ++i) {
#if $_ALONG_DEPTH
    int line = min(i, lines.count - 1) * $_factor.line_stride;
    if (steps > 0) tile[i] = $_load(at + line, $_factor.depth_stride, steps);
#else
    if (i < steps) tile[i] = $_load(at + i * $_factor.depth_stride, $_factor.line_stride, lines.count);
#endif
  }
#if $_ALONG_DEPTH
  tile = transpose(tile);
#endif
  return tile;
}
