#pragma once

#include <atomic>
#include <string_view>

#include "gles/driver.hpp"

namespace muntin::gles {

/// A driver's GL calls. Making the context current is left to a subclass.
class GlDriver : public Driver {
 public:
  bool is_lost() const final { return reset_ != 0; }

  Adapter adapter() final;
  void submit() final;
  void finish() final;

  unsigned create_buffer(Index bytes, Usage usage) final;
  void delete_buffer(unsigned buffer) final;
  std::optional<Index> buffer_bytes(unsigned buffer) final;
  void write(const Range& to, const void* data) final;
  void replace(const Range& whole, const void* data) final;
  void copy(const Range& from, const Range& to) final;
  void* map(const Range& range, bool is_writable) final;
  void unmap(unsigned buffer) final;

  Linked compile(const std::string& source) final;
  std::string binary_of(unsigned program) final;
  std::optional<Linked> load(const std::string& binary) final;
  void delete_program(unsigned program) final;

  void bind_storage(unsigned point, const Range& range) final;
  void barrier() final;
  void dispatch(const Linked& program, unsigned arguments, const DispatchUniform& uniform,
                const NDRange& groups) final;

 protected:
  void clear_errors();
  /// For a loss that GL or EGL has reported as an error.
  void note_loss();
  void refuse_if_lost() const;

 private:
  /// Answers for all calls since the last check, since a flag stays set until it is read.
  void check(std::string_view action);
  /// The same, where a result is about to be trusted. GL tells of a reset only if it is asked.
  void check_outcome(std::string_view action);
  Linked describe(unsigned program);

  /// Null if the driver cannot tell.
  unsigned (*ask_for_reset_)() = nullptr;
  /// The first reset status that was not GL_NO_ERROR.
  std::atomic<unsigned> reset_ = 0;
};

}  // namespace muntin::gles
