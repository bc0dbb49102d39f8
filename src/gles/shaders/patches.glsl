// Reads an image as the A of a convolution, as matrix_reader.glsl reads a matrix. A line is an output
// pixel, and K runs over the taps and, within each, over the channels rounded up to 4.

struct a_Reader {
  // The first line's pixel, and the place of its image. A small GPU has no registers for all four.
  ivec2 pixel;
  int start, lines, channel;
  ivec2 tap;
  // Where each line finds the tap's first channel, or a negative number if nowhere.
  ivec4 places;
};

int padded_channels() { return (image.channels + 3) & ~3; }

ivec2 result_size() {
#if A_KIND == TRANSPOSED_PATCHES
  return ivec2(image.x.inputs, image.y.inputs);
#else
  return ivec2(image.x.outputs, image.y.outputs);
#endif
}

// It starts past the channels of a tap before the first, so that find_tap() has work to do.
a_Reader a_reader(ivec2 batch, int first, int total, int k) {
  int lines = total - first;
  int x = take(first, result_size().x);
  int y = take_if_large(first, result_size().y);
  int start = a_place(offset_of(batch, a_input.batch_strides) + first * image.batch_stride);
  return a_Reader(ivec2(x, y), start, lines, k + padded_channels(), ivec2(-1, 0), ivec4(0));
}

// Where along an axis each line finds a tap, or a negative number if nowhere.
ivec4 sources(Axis axis, ivec4 pixels, int tap) {
#if A_KIND == TRANSPOSED_PATCHES
  ivec4 distance = pixels + (axis.pad_before - tap * axis.dilation);
  ivec4 source = max(distance, 0) / axis.stride;
  return source | -ivec4(notEqual(min(source, axis.outputs - 1) * axis.stride, distance));
#else
  ivec4 source = pixels * axis.stride + (tap * axis.dilation - axis.pad_before);
  return source | ((axis.inputs - 1 - source) >> 31);
#endif
}

ivec4 places_of(a_Reader reader) {
  ivec4 x, y, places;
  for (int i = 0; i < 4; ++i) {
    x[i] = reader.pixel.x;
    y[i] = reader.pixel.y;
    places[i] = reader.start;
    reader.pixel += ivec2(1, reader.pixel.x + 1 == result_size().x);
    bvec2 wraps = equal(reader.pixel, result_size());
    reader.pixel &= ivec2(wraps) - 1;
    if (wraps.y) reader.start += a_places(image.batch_stride);
  }
  x = sources(image.x, x, reader.tap.x);
  y = sources(image.y, y, reader.tap.y);
  places += y * a_places(image.y.pixel_stride) + x * a_places(image.x.pixel_stride);
  return places | ((x | y | (reader.lines - 1 - lanes)) >> 31);
}

// To be called before each block. It carries from the channel into the tap without a loop, since
// Mesa unrolls no loop that holds one.
void find_tap(inout a_Reader reader) {
  if (reader.channel < image.channels) return;
  int carry = reader.channel - padded_channels();
  reader.channel = take_if_large(carry, padded_channels());
  carry += reader.tap.x + 1;
  reader.tap.x = take_if_large(carry, image.x.kernel);
  reader.tap.y += carry;
  reader.places = places_of(reader);
}

mat4 a_next_block(inout a_Reader reader, int steps, int pace) {
  int offset = a_places(reader.channel * image.channel_stride);
  int channels = image.channels - reader.channel;
  mat4 block = mat4(0);
  for (int i = 0; i < 4; ++i) {
    bool is_there = reader.places[i] >= 0 && steps > 0;
#if SHARED_DEPTH > 0
    // The block is fetched ahead, so nothing here may wait for its values.
    if (is_there) block[i] = a_load_from(reader.places[i] + offset, image.channel_stride, channels);
#else
    // Without branches, the four loads overlap.
    int place = a_place(0);
    if (is_there) place = reader.places[i];
    vec4 values = a_load_from(place + offset, image.channel_stride, channels);
    block[i] = mix(vec4(0), values, bvec4(is_there));
#endif
  }
  reader.channel += pace;
  return transpose(block);
}
