// Softmax, or its logarithm, along the middle axis of [outer, size, inner].
// variants: a_FORMAT=0,2 dst_FORMAT=0,2 TEAMS_ALONG_X=0..1 IS_LOG=0..1
// variants: LOCAL_SIZE_X=1,8,16,128 LOCAL_SIZE_Y=1,8

#include "common.glsl"
#include "destination.glsl"
#include "math.glsl"
#include "source.glsl" a
#include "teams.glsl"

void main() {
  Line line = own_line();
  float peak = neutral(MAX);
  for (int i = member(); i < line.count; i += team_size) {
    peak = combine(MAX, peak, a_load(line.at + i * inner, 0, 1).x);
  }
  peak = combine_team(MAX, peak);

  float sum = 0.0;
  for (int i = member(); i < line.count; i += team_size) {
    sum += exponential(a_load(line.at + i * inner, 0, 1) - peak).x;
  }
  vec4 total = vec4(combine_team(SUM, sum));

  for (int i = member(); i < line.count; i += team_size) {
    vec4 x = a_load(line.at + i * inner, 0, 1) - peak;
#if IS_LOG
    store(line.at + i * inner, 0, 1, x - logarithm(total));
#else
    store(line.at + i * inner, 0, 1, exponential(x) / total);
#endif
  }
}
