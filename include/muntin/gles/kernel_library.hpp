#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "muntin/export.hpp"
#include "muntin/gles/context.hpp"

namespace muntin::gles {

/// The macros that make one variant of a shader.
using Defines = std::map<std::string, std::string>;

/// A compute shader in GLSL ES 3.10. The library puts the `#version` line, the extensions, the
/// defines, high precision and the work-group size before its source, and these:
///
///     ivec3 position();   // How far this invocation is from the start of the window.
///     bool is_surplus();  // Whether it only fills up its work group, and must write nothing.
///     ivec3 work_group(); // gl_WorkGroupID, but counting on if the limits cut the dispatch.
///     LOCAL_SIZE_X, LOCAL_SIZE_Y, LOCAL_SIZE_Z
///
/// Names that start with muntin_ are the library's too.
struct Shader {
  /// For messages.
  std::string name;
  std::string source;
  Defines defines{};
  /// Those that it requires, such as "GL_EXT_gpu_shader5".
  std::vector<std::string> extensions{};
};

/// A compiled shader. Copies share it, and keep its context alive.
class MUNTIN_API Program {
 public:
  /// The GL name.
  unsigned id() const;
  const NDRange& local_size() const;
  /// The whole text that the driver was given.
  const std::string& source() const;

  bool operator==(const Program&) const = default;

  /// @cond
  struct MUNTIN_HIDDEN State;
  /// @endcond

 private:
  friend class KernelLibrary;
  explicit Program(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// A context's programs. Each variant of a shader is built once, however many ask for it.
class MUNTIN_API KernelLibrary {
 public:
  explicit KernelLibrary(const Context& context) : context_(context) {}

  /// Throws with the compiler's log if the shader is wrong, or if the size is beyond the limits.
  Program build(const Shader& shader, const NDRange& local_size) const;
  /// How many programs the context has.
  std::size_t size() const;

 private:
  Context context_;
};

}  // namespace muntin::gles
