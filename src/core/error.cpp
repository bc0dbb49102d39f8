#define FMT_HEADER_ONLY
#include "core/error.hpp"

#include <fmt/format.h>

namespace muntin::detail {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace muntin::detail
