// Walks up to three strided tensors in step, four elements to an invocation.

layout(std140) uniform Arguments {
  int invocations, rank;
  // Along the innermost loop, an invocation's first element is `pace` after its neighbour's, and
  // its own elements are `spacing` apart: 4 and 1 for vectors, or else 1 and a quarter of the loop.
  int pace, spacing;
  float alpha, beta;
  // Innermost first: the strides of dst, a and b, and the number of iterations.
  ivec4 loops[8];
};

struct Elements {
  ivec3 at, step;
  int count;
};

Elements elements_of(int index) {
  int first = pace * (rank > 1 ? take(index, (loops[0].w + 3) >> 2) : index);
  ivec3 at = first * loops[0].xyz;
  for (int i = 1; i < rank; ++i) at += (i + 1 < rank ? take(index, loops[i].w) : index) * loops[i].xyz;
  ivec4 is_there = ivec4(lessThan(first + spacing * lanes, ivec4(loops[0].w)));
  return Elements(at, spacing * loops[0].xyz, is_there.x + is_there.y + is_there.z + is_there.w);
}
