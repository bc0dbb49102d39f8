// From [outer, size, inner] to [outer, parts, inner].
// variants: a_FORMAT=0,2 dst_FORMAT=0,2 TEAMS_ALONG_X=0..1 REDUCTION=0..4
// variants: LOCAL_SIZE_X=1,8,16,128 LOCAL_SIZE_Y=1,8

#include "common.glsl"
#include "destination.glsl"
#include "source.glsl" a
#include "teams.glsl"

void main() {
  Line line = own_line();
  float result = neutral(REDUCTION);
  for (int i = member(); i < line.count; i += team_size) {
    result = combine(REDUCTION, result, a_load(line.at + i * inner, 0, 1).x);
  }
  result = combine_team(REDUCTION, result);
  if (REDUCTION == MEAN) result /= divisor;
  if (member() == 0 && team() < teams) store(team(), 0, 1, vec4(result));
}
