// dst = a, bit for bit.
// variants: a_FORMAT=0..3 dst_FORMAT=0..3

#include "common.glsl"
#include "destination.glsl"
#include "elements.glsl"
#include "source.glsl" a

void main() {
  Elements e = elements_of(flat_index());
  if (e.count == 0) return;
  store_bits(e.at.x, e.step.x, e.count, a_bits(e.at.y, e.step.y, e.count));
}
