// What the kernel library puts before every shader, the users' too.

precision highp float;
precision highp int;

layout(local_size_x = LOCAL_SIZE_X, local_size_y = LOCAL_SIZE_Y, local_size_z = LOCAL_SIZE_Z) in;

// This dispatch's first work group, the window's positions and steps, and each binding's offset.
uniform ivec4 muntin_dispatch[4];

// Unlike gl_WorkGroupID, it counts on where the limits made several dispatches of one.
ivec3 work_group() { return ivec3(gl_WorkGroupID) + muntin_dispatch[0].xyz; }

ivec3 muntin_invocation() {
  return work_group() * ivec3(gl_WorkGroupSize) + ivec3(gl_LocalInvocationID);
}

ivec3 position() { return muntin_invocation() * muntin_dispatch[2].xyz; }
bool is_surplus() { return any(greaterThanEqual(muntin_invocation(), muntin_dispatch[1].xyz)); }
