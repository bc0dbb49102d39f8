// Pools the image a. KIND numbers as Pool::Kind does.
// variants: a_FORMAT=0..3 dst_FORMAT=0..3 KIND=0..3

#define MAX 0
#define AVERAGE 1
#define SUM 3

#include "common.glsl"
#include "destination.glsl"
#include "sliding.glsl"
#include "source.glsl" a

layout(std140) uniform Arguments {
  int pixels, dst_pitch;
  Image image;
};

// The first tap that lies at `start` or later.
int first_tap_from(Axis axis, int origin, int start) {
  return min((max(start - origin, 0) + axis.dilation - 1) / axis.dilation, axis.kernel);
}

// The taps inside the image, and how many an average divides by.
ivec3 taps_of(Axis axis, int origin) {
  int begin = first_tap_from(axis, origin, 0);
  int end = first_tap_from(axis, origin, axis.inputs);
#if KIND == AVERAGE
  int divisor = end - begin;
#else
  int divisor = first_tap_from(axis, origin, axis.inputs + axis.pad_after);
#endif
  return ivec3(begin, end, max(divisor, 1));
}

void main() {
  int row = flat_index();
  int channel = 4 * take(row, (image.channels + 3) >> 2);
  if (row >= pixels) return;
  int pixel = row;
  int left = take(pixel, image.x.outputs) * image.x.stride - image.x.pad_before;
  int top = take(pixel, image.y.outputs) * image.y.stride - image.y.pad_before;
  int first = pixel * image.batch_stride + channel * image.channel_stride;
  ivec3 down = taps_of(image.y, top);
  ivec3 across = taps_of(image.x, left);

#if KIND == MAX
  vec4 result = vec4(-INFINITY);
#else
  vec4 result = vec4(0);
#endif
  for (int i = down.x; i < down.y; ++i) {
    for (int j = across.x; j < across.y; ++j) {
      int at = first + (top + i * image.y.dilation) * image.y.pixel_stride +
               (left + j * image.x.dilation) * image.x.pixel_stride;
      vec4 values = a_load(at, image.channel_stride, image.channels - channel);
#if KIND == MAX
      result = greatest(result, values);
#else
      result += values;
#endif
    }
  }
  if (KIND != MAX && KIND != SUM) result /= float(down.z * across.z);
  store(row * dst_pitch + channel, 1, image.channels - channel, result);
}
