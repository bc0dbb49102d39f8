#include "gles/egl/gl_driver.hpp"

#include <epoxy/gl.h>

#include <bit>
#include <cstring>

#include "core/error.hpp"
#include "gles/adapter.hpp"

namespace muntin::gles {
namespace {

std::string error_name(GLenum error) {
  switch (error) {
    case GL_INVALID_ENUM: return "GL_INVALID_ENUM";
    case GL_INVALID_VALUE: return "GL_INVALID_VALUE";
    case GL_INVALID_OPERATION: return "GL_INVALID_OPERATION";
    case GL_OUT_OF_MEMORY: return "GL_OUT_OF_MEMORY";
    default: return text("the error {:#x}", error);
  }
}

std::string_view cause_of_reset(GLenum status) {
  switch (status) {
    case GL_GUILTY_CONTEXT_RESET: return "a shader of this context hung or faulted";
    case GL_INNOCENT_CONTEXT_RESET: return "another context hung or faulted";
    default: return "the driver gives no cause";
  }
}

/// Each by its own name: before OpenGL ES 3.2, ANGLE refuses the one that libepoxy would pick.
GLenum (*reset_query())() {
  if (epoxy_gl_version() >= 32) return [] { return glGetGraphicsResetStatus(); };
  if (epoxy_has_gl_extension("GL_EXT_robustness"))
    return [] { return glGetGraphicsResetStatusEXT(); };
  if (epoxy_has_gl_extension("GL_KHR_robustness"))
    return [] { return glGetGraphicsResetStatusKHR(); };
  return nullptr;
}

std::string string_of(GLenum name) {
  const GLubyte* value = glGetString(name);
  return value == nullptr ? "" : reinterpret_cast<const char*>(value);
}

Index integer_of(GLenum name) {
  GLint64 value = 0;
  glGetInteger64v(name, &value);
  return value;
}

NDRange range_of(GLenum name) {
  std::array<GLint, 3> sizes{};
  for (GLuint axis = 0; axis < sizes.size(); ++axis) glGetIntegeri_v(name, axis, &sizes[axis]);
  return {sizes[0], sizes[1], sizes[2]};
}

/// Binds a buffer for the host to read or write, after the shaders that use it.
void bind_for_update(unsigned buffer) {
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
}

template <class Getter>
std::string log_of(unsigned object, Getter get) {
  std::array<char, 4096> log{};
  get(object, log.size(), nullptr, log.data());
  return log.data();
}

GLint parameter_of(unsigned program, GLenum name) {
  GLint value = 0;
  glGetProgramiv(program, name, &value);
  return value;
}

}  // namespace

Linked GlDriver::describe(unsigned program) {
  Linked linked{program, glGetUniformLocation(program, "muntin_dispatch")};
  if (parameter_of(program, GL_ACTIVE_UNIFORM_BLOCKS) > 0) {
    GLint bytes = 0;
    glGetActiveUniformBlockiv(program, 0, GL_UNIFORM_BLOCK_DATA_SIZE, &bytes);
    glUniformBlockBinding(program, 0, 0);
    linked.argument_bytes = bytes;
  }
  GLint blocks = 0;
  glGetProgramInterfaceiv(program, GL_SHADER_STORAGE_BLOCK, GL_ACTIVE_RESOURCES, &blocks);
  for (GLint block = 0; block < blocks; ++block) {
    const GLenum property = GL_BUFFER_BINDING;
    GLint point = 0;
    glGetProgramResourceiv(program, GL_SHADER_STORAGE_BLOCK, block, 1, &property, 1, nullptr,
                           &point);
    linked.bindings |= std::uint64_t{1} << std::min(point, 63);
  }
  check("inspecting a program");
  return linked;
}

void GlDriver::clear_errors() {
  // There is a flag for each kind of error, and a lost context may report itself for ever.
  for (int flags = 0; flags < 8; ++flags) {
    const GLenum error = glGetError();
    if (error == GL_NO_ERROR) return;
    if (error == GL_CONTEXT_LOST) note_loss();
  }
}

void GlDriver::note_loss() {
  if (!is_lost()) reset_ = GL_UNKNOWN_CONTEXT_RESET;
}

void GlDriver::refuse_if_lost() const {
  if (!is_lost()) return;
  fail(ErrorCode::Device,
       "the GPU was reset ({}), so this context and its tensors are lost; make a new one",
       cause_of_reset(reset_));
}

void GlDriver::check(std::string_view action) {
  const GLenum error = glGetError();
  if (error == GL_CONTEXT_LOST) note_loss();
  refuse_if_lost();
  if (error == GL_NO_ERROR) return;
  fail(error == GL_OUT_OF_MEMORY ? ErrorCode::OutOfMemory : ErrorCode::Device,
       "OpenGL ES reported {} while {}", error_name(error), action);
}

void GlDriver::check_outcome(std::string_view action) {
  if (ask_for_reset_ != nullptr && !is_lost()) reset_ = ask_for_reset_();
  check(action);
}

Adapter GlDriver::adapter() {
  Adapter adapter{string_of(GL_RENDERER), string_of(GL_VENDOR), string_of(GL_VERSION)};
  if (epoxy_is_desktop_gl() || epoxy_gl_version() < 31) {
    fail(ErrorCode::Unsupported, "the context is \"{}\", not OpenGL ES 3.1 or later",
         adapter.version);
  }
  ask_for_reset_ = reset_query();
  adapter.target = target_of_renderer(adapter.renderer);
  adapter.limits = {.work_group_count = range_of(GL_MAX_COMPUTE_WORK_GROUP_COUNT),
                    .work_group_size = range_of(GL_MAX_COMPUTE_WORK_GROUP_SIZE),
                    .work_group_invocations = integer_of(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                    .shared_memory_bytes = integer_of(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
                    .storage_blocks = std::min(integer_of(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                                               integer_of(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS)),
                    .storage_block_bytes = integer_of(GL_MAX_SHADER_STORAGE_BLOCK_SIZE),
                    .storage_alignment = integer_of(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT)};
  check("reading the limits");
  return adapter;
}

void GlDriver::submit() {
  glFlush();
  check("submitting work");
}

void GlDriver::finish() {
  glFinish();
  check_outcome("waiting");
}

unsigned GlDriver::create_buffer(Index bytes, Usage usage) {
  // By the usage, a driver puts the buffer in the GPU's memory or in the host's.
  constexpr std::array<GLenum, 3> hints{GL_STATIC_COPY, GL_STATIC_DRAW, GL_STREAM_READ};
  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
  glBufferData(GL_COPY_WRITE_BUFFER, bytes, nullptr, hints[static_cast<int>(usage)]);
  try {
    check(text("allocating {} bytes", bytes));
  } catch (const Error&) {
    glDeleteBuffers(1, &buffer);
    throw;
  }
  return buffer;
}

void GlDriver::delete_buffer(unsigned buffer) {
  glDeleteBuffers(1, &buffer);
  check("deleting a buffer");
}

std::optional<Index> GlDriver::buffer_bytes(unsigned buffer) {
  const bool exists = glIsBuffer(buffer) == GL_TRUE;
  check("looking for a buffer");
  if (!exists) return std::nullopt;
  GLint64 bytes = 0;
  glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
  glGetBufferParameteri64v(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE, &bytes);
  check("reading a buffer's size");
  return bytes;
}

void GlDriver::write(const Range& to, const void* data) {
  bind_for_update(to.buffer);
  glBufferSubData(GL_COPY_WRITE_BUFFER, to.start, to.bytes, data);
  check("writing a buffer");
}

void GlDriver::replace(const Range& whole, const void* data) {
  glBindBuffer(GL_COPY_WRITE_BUFFER, whole.buffer);
  glBufferData(GL_COPY_WRITE_BUFFER, whole.bytes, data, GL_STATIC_DRAW);
  check("setting a shader's arguments");
}

void GlDriver::copy(const Range& from, const Range& to) {
  bind_for_update(to.buffer);
  glBindBuffer(GL_COPY_READ_BUFFER, from.buffer);
  glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, from.start, to.start, from.bytes);
  check("copying a buffer");
}

void* GlDriver::map(const Range& range, bool is_writable) {
  bind_for_update(range.buffer);
  void* memory = glMapBufferRange(GL_COPY_WRITE_BUFFER, range.start, range.bytes,
                                  GL_MAP_READ_BIT | (is_writable ? GL_MAP_WRITE_BIT : 0));
  check_outcome("mapping a buffer");
  if (memory == nullptr) fail(ErrorCode::Device, "OpenGL ES could not map a buffer");
  return memory;
}

void GlDriver::unmap(unsigned buffer) {
  glBindBuffer(GL_COPY_WRITE_BUFFER, buffer);
  const bool is_intact = glUnmapBuffer(GL_COPY_WRITE_BUFFER) == GL_TRUE;
  check_outcome("unmapping a buffer");
  if (!is_intact) fail(ErrorCode::Device, "OpenGL ES lost the contents of a mapped buffer");
}

Linked GlDriver::compile(const std::string& source) {
  const GLuint shader = glCreateShader(GL_COMPUTE_SHADER);
  const GLuint program = glCreateProgram();
  const char* characters = source.c_str();
  glShaderSource(shader, 1, &characters, nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
  glProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
  glLinkProgram(program);
  glDeleteShader(shader);  // It goes with the program.
  if (parameter_of(program, GL_LINK_STATUS) == GL_TRUE) return describe(program);
  const std::string log = log_of(shader, glGetShaderInfoLog) + log_of(program, glGetProgramInfoLog);
  delete_program(program);
  fail(ErrorCode::InvalidArgument, "it does not compile: {}", log);
}

// A binary is its format's number, and then the driver's bytes.

std::string GlDriver::binary_of(unsigned program) {
  const GLint bytes = parameter_of(program, GL_PROGRAM_BINARY_LENGTH);
  if (bytes == 0 || integer_of(GL_NUM_PROGRAM_BINARY_FORMATS) == 0) return {};
  GLenum format = 0;
  std::string binary(sizeof format + bytes, '\0');
  glGetProgramBinary(program, bytes, nullptr, &format, binary.data() + sizeof format);
  check("reading a program's binary");
  std::memcpy(binary.data(), &format, sizeof format);
  return binary;
}

std::optional<Linked> GlDriver::load(const std::string& binary) {
  GLenum format = 0;
  if (binary.size() <= sizeof format) return std::nullopt;
  std::memcpy(&format, binary.data(), sizeof format);
  const GLuint program = glCreateProgram();
  glProgramBinary(program, format, binary.data() + sizeof format,
                  static_cast<GLsizei>(binary.size() - sizeof format));
  if (glGetError() == GL_NO_ERROR && parameter_of(program, GL_LINK_STATUS) == GL_TRUE) {
    return describe(program);
  }
  delete_program(program);
  return std::nullopt;
}

void GlDriver::delete_program(unsigned program) {
  glDeleteProgram(program);
  check("deleting a program");
}

void GlDriver::bind_storage(unsigned point, const Range& range) {
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, point, range.buffer, range.start, range.bytes);
  check("binding a buffer");
}

// This also keeps a shader's writes behind earlier ones' reads, as reused memory needs.
void GlDriver::barrier() { glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT); }

void GlDriver::dispatch(const Linked& program, unsigned arguments, const DispatchUniform& uniform,
                        const NDRange& groups) {
  // A driver may have shortened the array, and then ignores the rest.
  const auto values = std::bit_cast<std::array<GLint, 16>>(uniform);
  glUseProgram(program.id);
  glUniform4iv(program.dispatch_location, 4, values.data());
  glBindBufferBase(GL_UNIFORM_BUFFER, 0, arguments);
  glDispatchCompute(groups.x, groups.y, groups.z);
  check("starting a shader");
}

}  // namespace muntin::gles
