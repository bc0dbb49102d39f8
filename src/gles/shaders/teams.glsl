// Teams of invocations, each of which works along the middle axis of a dense [outer, size, inner]
// tensor. A team lies along X where that axis is the contiguous one, and otherwise along Y.

// As Reduction.
#define SUM 0
#define MEAN 1
#define PRODUCT 2
#define MAX 3
#define MIN 4

layout(std140) uniform Arguments {
  // A long axis is cut into `parts`, each for a team of its own.
  int teams, size, inner, parts, part_size;
  float divisor;
};

#if TEAMS_ALONG_X
const int team_size = LOCAL_SIZE_X, members_apart = 1;
#else
const int team_size = LOCAL_SIZE_Y, members_apart = LOCAL_SIZE_X;
#endif
shared float findings[GROUP_SIZE];

int member() { return int(gl_LocalInvocationID[1 - TEAMS_ALONG_X]); }
int team() {
  return work_group().x * (GROUP_SIZE / team_size) + int(gl_LocalInvocationID[TEAMS_ALONG_X]);
}

// The elements of this invocation's team: none for a surplus one, which still has barriers to meet.
struct Line {
  int at, count;
};

Line own_line() {
  int outer = team();
  int column = take(outer, inner);
  int first = take(outer, parts) * part_size;
  int count = int(team() < teams) * min(part_size, size - first);
  return Line((outer * size + first) * inner + column, count);
}

float neutral(int reduction) {
  if (reduction == MAX) return -INFINITY;
  if (reduction == MIN) return INFINITY;
  return float(reduction == PRODUCT);
}

float combine(int reduction, float a, float b) {
  if (reduction == MAX) return greatest(vec4(a), vec4(b)).x;
  if (reduction == MIN) return least(vec4(a), vec4(b)).x;
  if (reduction == PRODUCT) return a * b;
  return a + b;
}

// Gives every member the combination of all their values. The team's size is a power of two.
float combine_team(int reduction, float value) {
  int own = int(gl_LocalInvocationIndex);
  for (int reach = 1; reach < team_size; reach *= 2) {
    findings[own] = value;
    memoryBarrierShared();
    barrier();
    int partner = own + ((member() ^ reach) - member()) * members_apart;
    value = combine(reduction, value, findings[partner]);
    memoryBarrierShared();
    barrier();
  }
  return value;
}
