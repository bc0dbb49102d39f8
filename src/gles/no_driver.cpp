// Stands in for egl/ in a build with MUNTIN_GLES off.

#include "core/error.hpp"
#include "gles/driver.hpp"

namespace muntin::gles {

std::vector<Adapter> adapters() { return {}; }

std::unique_ptr<Driver> adopt_driver() {
  fail(ErrorCode::Unsupported, "there is no OpenGL ES 3.1 adapter: this build has MUNTIN_GLES off");
}

std::unique_ptr<Driver> open_driver(int /*adapter*/) { return adopt_driver(); }

}  // namespace muntin::gles
