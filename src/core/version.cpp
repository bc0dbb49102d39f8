#include "muntin/version.hpp"

namespace muntin {

std::string_view version() { return MUNTIN_VERSION; }

}  // namespace muntin
