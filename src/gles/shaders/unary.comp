// dst = activate(a).
// variants: a_FORMAT=0..3 dst_FORMAT=0..3 ACTIVATION=0..24

#include "common.glsl"
#include "activation.glsl"
#include "destination.glsl"
#include "elements.glsl"
#include "source.glsl" a

void main() {
  Elements e = elements_of(flat_index());
  if (e.count == 0) return;
  store(e.at.x, e.step.x, e.count, activate(a_load(e.at.y, e.step.y, e.count), alpha, beta));
}
