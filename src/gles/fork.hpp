#pragma once

#include "core/error.hpp"
#include "platform/os.hpp"

namespace muntin::gles {

/// Whether the first call of this was in another process, from which this one was forked.
inline bool is_forked_child() {
  static const Index first_user = os::process_id();
  return os::process_id() != first_user;
}

/// A driver's threads and handles do not survive a fork, and a call would hang.
inline void refuse_forked_child() {
  if (is_forked_child()) {
    fail(ErrorCode::Unsupported, "the GPU was opened before a fork, so the child cannot use it");
  }
}

}  // namespace muntin::gles
