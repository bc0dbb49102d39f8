// Walks up to three strided tensors in step, four elements to an invocation.

layout(std140) uniform Arguments {
  int invocations, rank, row_invocations;
  // Along the innermost loop, an invocation's first element is `pace` after its neighbour's, and
  // its own elements are `spacing` apart: 4 and 1 for vectors, or else 1 and a quarter of the loop.
  int pace, spacing;
  // 1 if a row that starts in the middle of a word of dst gives its first invocation only three
  // elements, so that the others write whole words.
  int aligns;
  float alpha, beta;
  // Innermost first: the strides of dst, a and b, and the number of iterations.
  ivec4 loops[8];
};

struct Elements {
  ivec3 at, step;
  int count;
};

// The count is 0 for an invocation with nothing to do.
Elements elements_of(int index) {
  if (index >= invocations) return Elements(ivec3(0), ivec3(0), 0);
  int first = take_if_large(index, row_invocations) * pace;
  ivec3 row = ivec3(0);
  for (int i = 1; i < rank; ++i) {
    // Without the mask Mesa unrolls by the array's length, and its VideoCore compiler never ends.
    ivec4 loop = loops[i & 7];
    row += take_if_large(index, loop.w) * loop.xyz;
  }
  if (dst_FORMAT == HALVES) first -= (row.x + muntin_dispatch[3][dst_BINDING]) & aligns;
  ivec4 is_there = ivec4(lessThan(uvec4(first + spacing * lanes), uvec4(loops[0].w)));
  return Elements(row + max(first, 0) * loops[0].xyz, spacing * loops[0].xyz,
                  is_there.x + is_there.y + is_there.z + is_there.w);
}
