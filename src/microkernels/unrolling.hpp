#pragma once

// The tests that emulate a tier define these two as nothing.
#ifndef MUNTIN_UNROLLED
#define MUNTIN_UNROLLED _Pragma("GCC unroll 32")
/// Keeps a sum's update in its place: GCC otherwise reorders the unrolled steps until sums spill to
/// the stack. Further arguments are operands of `asm`, whose registers the sum must not move into.
#define MUNTIN_PIN(sum, ...) asm volatile("" : "+v"(sum) : __VA_ARGS__)
#endif
