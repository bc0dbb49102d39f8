#pragma once

#include "gles/driver.hpp"

namespace muntin::gles {

/// A driver's GL calls. Making the context current is left to a subclass.
class GlDriver : public Driver {
 public:
  Adapter adapter() final;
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
  void dispatch(const Linked& program, unsigned arguments, const DispatchUniform& uniform,
                const NDRange& groups) final;

 protected:
  static void clear_errors();
};

}  // namespace muntin::gles
