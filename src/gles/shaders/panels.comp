// Packs lines of a matrix into panels, bit for bit: dst[p][k][i] = a[p·panel + i][k], or zero.
// variants: a_FORMAT=0..3 dst_FORMAT=0..3

#include "common.glsl"
#include "destination.glsl"
#include "source.glsl" a

layout(std140) uniform Arguments {
  int invocations, panel, panels, depth;
  int lines, a_line_stride, a_depth_stride, a_batch_stride;
  int dst_panel_stride, dst_batch_stride;
};

void main() {
  int index = flat_index();
  if (index >= invocations) return;
  int i = 4 * take(index, panel / 4);
  int k = take(index, depth);
  int p = take(index, panels);
  int line = p * panel + i;
  uvec4 bits = uvec4(0);
  if (line < lines) {
    int at = index * a_batch_stride + line * a_line_stride + k * a_depth_stride;
    bits = a_bits(at, a_line_stride, lines - line);
  }
  store_bits(index * dst_batch_stride + p * dst_panel_stride + k * panel + i, 1, 4, bits);
}
