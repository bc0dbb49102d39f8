// Reads 4 lines of the input $ in blocks of 4 steps of K, with vectors along whichever suits it.

// A block's four loads are `apart` places from one another.
struct $_Reader {
  int place, apart, lines;
};

// Lines past the last repeat earlier ones; their sums are never stored.
$_Reader $_reader(ivec2 batch, int first, int total, int k) {
  first = min(first, (total - 1) & ~3);
  int lines = total - first;
  int in_panel = take_if_large(first, $_input.panel);
  int at = offset_of(batch, $_input.batch_strides) + first * $_input.panel_stride +
           in_panel * $_input.line_stride + k * $_input.depth_stride;
#if $_ALONG_DEPTH
  return $_Reader($_place(at), $_places($_input.line_stride), lines);
#else
  return $_Reader($_place(at), $_places($_input.depth_stride), lines);
#endif
}

// Column i holds step i of each line, or zeros from `steps` on. The next block is `pace` steps on.
mat4 $_next_block(inout $_Reader reader, int steps, int pace) {
  mat4 block = mat4(0);
  int place = reader.place;
#if $_ALONG_DEPTH
  for (int i = 0; i < 4; ++i) {
    if (steps > 0) block[i] = $_load_from(place, 1, steps);
    if (i + 1 < reader.lines) place += reader.apart;
  }
  reader.place += $_places(pace);
  return transpose(block);
#else
  for (int i = 0; i < 4; ++i) {
    if (i < steps) block[i] = $_load_from(place, $_input.line_stride, reader.lines);
    place += reader.apart;
  }
  reader.place = place + (pace - 4) * reader.apart;
  return block;
#endif
}
