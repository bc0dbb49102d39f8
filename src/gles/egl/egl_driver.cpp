// Finds EGL's displays, and makes or adopts a context on one.

#include <epoxy/egl.h>

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "gles/egl/gl_driver.hpp"
#include "gles/fork.hpp"
#include "platform/os.hpp"

namespace muntin::gles {
namespace {

[[noreturn]] void fail_egl(std::string_view action, EGLint error) {
  fail(ErrorCode::Device, "EGL could not {} (error {:#x})", action, error);
}

void check_egl(bool succeeded, std::string_view action) {
  if (!succeeded) fail_egl(action, eglGetError());
}

/// libepoxy aborts the process where one of these is missing.
void require_libraries() {
  for (const char* library : {"libEGL.so.1", "libGLESv2.so.2"}) {
    if (!os::can_load_library(library)) {
      fail(ErrorCode::Unsupported, "there is no OpenGL ES 3.1 adapter: {} cannot be loaded",
           library);
    }
  }
  refuse_forked_child();
}

/// What is current on a thread.
struct Current {
  static Current get() {
    return {eglGetCurrentDisplay(), eglGetCurrentContext(), eglGetCurrentSurface(EGL_DRAW),
            eglGetCurrentSurface(EGL_READ), eglQueryAPI()};
  }

  bool set() const {
    return eglBindAPI(api) == EGL_TRUE && eglMakeCurrent(display, draw, read, context) == EGL_TRUE;
  }

  EGLDisplay display = EGL_NO_DISPLAY;
  EGLContext context = EGL_NO_CONTEXT;
  EGLSurface draw = EGL_NO_SURFACE;
  EGLSurface read = EGL_NO_SURFACE;
  EGLenum api = EGL_OPENGL_ES_API;
};

/// One that is told of the GPU's resets, if the driver has such.
EGLContext new_context(EGLDisplay display, EGLConfig config) {
  std::array<EGLint, 5> wanted{EGL_CONTEXT_CLIENT_VERSION, 3,
                               EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                               EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
  if (EGLContext robust = eglCreateContext(display, config, EGL_NO_CONTEXT, wanted.data())) {
    return robust;
  }
  wanted[2] = EGL_NONE;
  return eglCreateContext(display, config, EGL_NO_CONTEXT, wanted.data());
}

class OwnDriver final : public GlDriver {
 public:
  /// The display is never terminated, since the application may be using it too.
  explicit OwnDriver(EGLDisplay display) : own_{display} {
    check_egl(eglInitialize(display, nullptr, nullptr) == EGL_TRUE, "open a display");
    const std::array<EGLint, 5> wanted{EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0,
                                       EGL_NONE};
    EGLConfig config = nullptr;
    EGLint count = 0;
    check_egl(eglChooseConfig(display, wanted.data(), &config, 1, &count) == EGL_TRUE && count > 0,
              "find a configuration for OpenGL ES 3");
    const EGLenum api = eglQueryAPI();
    eglBindAPI(EGL_OPENGL_ES_API);
    own_.context = new_context(display, config);
    check_egl(own_.context != EGL_NO_CONTEXT, "create a context");
    eglBindAPI(api);
  }

  OwnDriver(const OwnDriver&) = delete;
  OwnDriver& operator=(const OwnDriver&) = delete;

  ~OwnDriver() override {
    if (!is_forked_child()) eglDestroyContext(own_.display, own_.context);
  }

  void enter() override {
    refuse_forked_child();
    std::optional<Current> before;
    if (eglGetCurrentContext() != own_.context) {
      before = Current::get();
      if (before->context == EGL_NO_CONTEXT) before->display = own_.display;
      if (!own_.set()) {
        const EGLint error = eglGetError();
        if (error == EGL_CONTEXT_LOST) note_loss();
        refuse_if_lost();
        fail_egl("make the context current", error);
      }
    }
    before_.push_back(before);
    clear_errors();
  }

  void leave() noexcept override {
    if (const std::optional<Current>& before = before_.back()) before->set();
    before_.pop_back();
  }

 private:
  Current own_;
  /// For each entry, what it replaced. Even a nested one may find another context current.
  std::vector<std::optional<Current>> before_;
};

class AdoptedDriver final : public GlDriver {
 public:
  AdoptedDriver() : context_(eglGetCurrentContext()) {
    require(context_ != EGL_NO_CONTEXT, "no EGL context is current on this thread");
  }

  void enter() override {
    refuse_forked_child();
    require(eglGetCurrentContext() == context_,
            "the adopted OpenGL ES context is not current on this thread");
    clear_errors();
  }

  void leave() noexcept override {}

 private:
  EGLContext context_;
};

bool has_client_extension(const char* name) {
  const char* extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  return extensions != nullptr && epoxy_extension_in_string(extensions, name);
}

/// libepoxy looks for these among the current display's extensions, where they never are.
template <class Function>
Function client_function(const char* name) {
  return reinterpret_cast<Function>(eglGetProcAddress(name));
}

/// One for each device, or else the default one, as on boards whose driver knows no devices.
std::vector<EGLDisplay> displays() {
  if (!has_client_extension("EGL_EXT_platform_device")) return {eglGetDisplay(EGL_DEFAULT_DISPLAY)};
  const auto query_devices = client_function<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
  const auto display_of =
      client_function<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT");
  std::array<EGLDeviceEXT, 64> devices{};
  EGLint count = 0;
  check_egl(query_devices(devices.size(), devices.data(), &count) == EGL_TRUE, "list the devices");
  std::vector<EGLDisplay> found(count);
  for (EGLint i = 0; i < count; ++i) {
    found[i] = display_of(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
  }
  return found;
}

struct Opened {
  std::unique_ptr<Driver> driver;
  Adapter adapter;
};

Opened open(EGLDisplay display) {
  Opened opened{std::make_unique<OwnDriver>(display)};
  opened.driver->enter();
  const std::unique_ptr<Driver, void (*)(Driver*)> entered(opened.driver.get(),
                                                           [](Driver* driver) { driver->leave(); });
  opened.adapter = entered->adapter();
  return opened;
}

/// The first `wanted` adapters, if there are as many, and perhaps more. Throws if there is none.
std::vector<Opened> open_adapters(int wanted) {
  require_libraries();
  std::vector<Opened> usable;
  int hardware = 0;
  std::vector<std::string> faults;
  for (EGLDisplay display : displays()) {
    if (hardware >= wanted) break;
    try {
      Opened opened = open(display);
      const bool is_software = opened.adapter.target == GpuTarget::Software;
      usable.insert(is_software ? usable.end() : usable.begin() + hardware++, std::move(opened));
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  }
  if (!usable.empty()) return usable;
  fail(ErrorCode::Unsupported, "there is no OpenGL ES 3.1 adapter: {}",
       faults.empty() ? "EGL lists no device" : join(faults, "; "));
}

}  // namespace

std::vector<Adapter> adapters() {
  std::vector<Adapter> found;
  try {
    for (const Opened& opened : open_adapters(std::numeric_limits<int>::max())) {
      found.push_back(opened.adapter);
    }
  } catch (const Error&) {
    return {};  // Making a context tells why.
  }
  return found;
}

std::unique_ptr<Driver> open_driver(int adapter) {
  constexpr int all = std::numeric_limits<int>::max();
  std::vector<Opened> usable = open_adapters(adapter >= 0 && adapter < all ? adapter + 1 : all);
  const auto renderer = [](const Opened& opened) { return opened.adapter.renderer; };
  require(adapter >= 0 && adapter < std::ssize(usable),
          "there is no OpenGL ES adapter {}; from 0 on, they are: {}", adapter,
          join(usable, "; ", renderer));
  return std::move(usable[adapter].driver);
}

std::unique_ptr<Driver> adopt_driver() {
  require_libraries();
  return std::make_unique<AdoptedDriver>();
}

}  // namespace muntin::gles
