// Resamples the middle axis of a dense [outer, size, inner]: each output is a weighted sum of
// `taps` inputs. The table holds each tap's position and the bits of its weight.
// variants: a_FORMAT=0..3 dst_FORMAT=0..3 table_FORMAT=0

#include "common.glsl"
#include "destination.glsl"
#include "source.glsl" a
#include "source.glsl" table

layout(std140) uniform Arguments {
  int invocations, inputs, outputs, inner, taps;
};

void main() {
  int outer = flat_index();
  if (outer >= invocations) return;
  int column = 4 * take(outer, (inner + 3) >> 2);
  int line = take(outer, outputs);
  vec4 sums = vec4(0);
  for (int tap = 0; tap < taps; ++tap) {
    uvec4 entry = table_bits(2 * (line * taps + tap), 1, 2);
    vec4 values = a_load((outer * inputs + int(entry.x)) * inner + column, 1, inner - column);
    sums = mix(sums + values * uintBitsToFloat(entry.y), values, bvec4(taps == 1));
  }
  store((outer * outputs + line) * inner + column, 1, inner - column, sums);
}
