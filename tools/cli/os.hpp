#pragma once

/// @file
/// All that the command asks of the operating system. It sees only Muntin's public headers.

#include <cstdio>

#if defined(_WIN32)
#include <io.h>
#else
#include <unistd.h>
#endif

namespace muntin::cli {

inline bool is_terminal(std::FILE* file) { return isatty(fileno(file)) != 0; }

/// Waits until a flushed file is on the disk.
inline bool reach_disk(std::FILE* file) {
#if defined(_WIN32)
  return _commit(fileno(file)) == 0;
#else
  return fsync(fileno(file)) == 0;
#endif
}

}  // namespace muntin::cli
