// Convolves each channel of the image a with its own filter. B is [taps, channels], and the
// result's rows are pixels.
// variants: a_FORMAT=0..3 b_FORMAT=0..3 dst_FORMAT=0..3 addend_FORMAT=0..3
// variants: HAS_BIAS=0..1 HAS_ADDEND=0..1 ACTIVATION=0..24 KERNEL_SIZE=0,3

#include "common.glsl"
#include "epilogue.glsl"
#include "source.glsl" a

void main() {
  int row = flat_index();
  int channel = 4 * take(row, (columns + 3) >> 2);
  if (row >= rows) return;
  int pixel = row;
  int left = take(pixel, image.x.outputs) * image.x.stride - image.x.pad_before;
  int top = take(pixel, image.y.outputs) * image.y.stride - image.y.pad_before;
  int first = pixel * image.batch_stride + channel * image.channel_stride;

  // With a constant size the loops unroll, and all of their loads overlap.
#if KERNEL_SIZE > 0
  ivec2 kernel = ivec2(KERNEL_SIZE);
#else
  ivec2 kernel = ivec2(image.x.kernel, image.y.kernel);
#endif
  vec4 sums = vec4(0);
  for (int i = 0; i < kernel.y; ++i) {
    for (int j = 0; j < kernel.x; ++j) {
      ivec2 tap = ivec2(left + j * image.x.dilation, top + i * image.y.dilation);
      ivec2 inside = clamp(tap, ivec2(0), ivec2(image.x.inputs, image.y.inputs) - 1);
      int at = first + inside.y * image.y.pixel_stride + inside.x * image.x.pixel_stride;
      vec4 values = a_load(at, image.channel_stride, columns - channel);
      vec4 weights = b_load((i * kernel.x + j) * b_input.depth_stride + channel, 1, 4);
      sums += mix(vec4(0), values, bvec4(inside == tap)) * weights;
    }
  }
  finish(Share(ivec2(0), 0, 0, 0), row, channel, sums);
}
