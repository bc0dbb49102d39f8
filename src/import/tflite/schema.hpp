#pragma once

// The C libraries of musl, Android and macOS have a macro with an operator's name.
#include <climits>
#undef ARG_MAX

#include <schema_generated.h>  // IWYU pragma: export
