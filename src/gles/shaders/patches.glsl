// Reads an image as the A of a convolution, as factor.glsl reads a matrix. A line is an output
// pixel, and K runs over the taps and, within each, over the channels rounded up to 4.

struct a_Lines {
  ivec4 at, y, x;
};

a_Lines a_lines(ivec2 batch, int first, int total) {
  a_Lines lines;
  for (int i = 0; i < 4; ++i) {
    int pixel = min(first + i, total - 1);
#if A_KIND == TRANSPOSED_PATCHES
    lines.x[i] = take(pixel, image.x.inputs) + image.x.pad_before;
    lines.y[i] = take(pixel, image.y.inputs) + image.y.pad_before;
#else
    lines.x[i] = take(pixel, image.x.outputs) * image.x.stride - image.x.pad_before;
    lines.y[i] = take(pixel, image.y.outputs) * image.y.stride - image.y.pad_before;
#endif
    lines.at[i] = offset_of(batch, a_factor.batch_strides) + pixel * image.batch_stride;
  }
  return lines;
}

// Where along an axis each line finds a tap, or a negative number if nowhere.
ivec4 sources(Axis axis, ivec4 origins, int tap) {
#if A_KIND == TRANSPOSED_PATCHES
  ivec4 distance = origins - tap * axis.dilation;
  ivec4 source = max(distance, 0) / axis.stride;
  return mix(ivec4(-1), source, equal(min(source, axis.outputs - 1) * axis.stride, distance));
#else
  ivec4 source = origins + tap * axis.dilation;
  return source | ((axis.inputs - 1 - source) >> 31);
#endif
}

mat4 a_tile(a_Lines lines, int k, int steps) {
  int channel = take(k, (image.channels + 3) & ~3);
  int tap = take(k, image.x.kernel);
  ivec4 x = sources(image.x, lines.x, tap);
  ivec4 y = sources(image.y, lines.y, k);
  ivec4 at = lines.at + y * image.y.pixel_stride + x * image.x.pixel_stride +
             channel * image.channel_stride;
  ivec4 outside = x | y | (steps - 1);
  mat4 tile = mat4(0);
  for (int i = 0; i < 4; ++i) {
    if (outside[i] >= 0) tile[i] = a_load(at[i], image.channel_stride, image.channels - channel);
  }
  return transpose(tile);
}
