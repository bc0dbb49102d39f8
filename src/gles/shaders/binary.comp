// dst = apply(a, b).
// variants: a_FORMAT=0..3 b_FORMAT=0..3 dst_FORMAT=0..3 OPERATION=0..9

#include "common.glsl"
#include "math.glsl"
#include "arithmetic.glsl"
#include "destination.glsl"
#include "elements.glsl"
#include "source.glsl" a
#include "source.glsl" b

void main() {
  Elements e = elements_of(flat_index());
  if (e.count == 0) return;
  store(e.at.x, e.step.x, e.count,
        apply(a_load(e.at.y, e.step.y, e.count), b_load(e.at.z, e.step.z, e.count)));
}
