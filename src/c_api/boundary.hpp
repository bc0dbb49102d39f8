#pragma once

/// @file
/// What crosses between C and C++: errors, handles, options and tensors.

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include "core/error.hpp"
#include "muntin/cpu_info.hpp"
#include "muntin/model.hpp"
#include "muntin/muntin.h"
#include "muntin/precision.hpp"
#include "muntin/serving.hpp"
#include "muntin/tensor.hpp"

namespace muntin::c_api {

/// For the exception that is being handled. It keeps the message for `muntin_last_error`.
muntin_status report_exception() noexcept;

template <class Action>
muntin_status guarded(const Action& action) noexcept {
  try {
    action();
    return MUNTIN_OK;
  } catch (...) {
    return report_exception();
  }
}

/// What a pointer that must not be null points to.
template <class T>
T& given(T* pointer, std::string_view role) {
  require(pointer != nullptr, "{} must not be null", role);
  return *pointer;
}

template <class T>
std::span<T> given_list(T* first, std::size_t count, std::string_view role) {
  return {count > 0 ? &given(first, role) : first, count};
}

/// Each handle starts with its kind, since other languages pass them all as the same pointer.
enum class Kind : std::uint32_t { Model = 0x4D4E5401, Session, Outputs, Decoder, Gemm };

template <Kind Own>
struct Handle {
  static constexpr Kind own_kind = Own;
  Kind kind = Own;
};

template <class AnyHandle>
bool is_handle(const AnyHandle* handle) {
  return handle != nullptr &&
         std::memcmp(static_cast<const void*>(handle), &AnyHandle::own_kind, sizeof(Kind)) == 0;
}

template <class AnyHandle>
AnyHandle& opened(AnyHandle* handle, std::string_view role) {
  require(is_handle(&given(handle, role)), "{} is a handle of another kind", role);
  return *handle;
}

/// Sets `*place` to what `make()` gives, or to null if that fails.
template <class AnyHandle, class Make>
muntin_status create(AnyHandle** place, const Make& make) noexcept {
  return guarded([&] {
    given(place, "the place for the handle") = nullptr;
    *place = new AnyHandle(make());
  });
}

template <class AnyHandle>
void destroy(AnyHandle* handle) noexcept {
  if (is_handle(handle)) delete handle;
}

/// Throws unless `size` is one that a struct has had, or a later release may give it. No struct has
/// grown yet, so `least` is its `sizeof`.
void check_size(std::size_t size, std::size_t least, std::string_view role);

/// A later release's header has more options. They are taken if they are at their defaults.
template <class Options>
Options read_options(const Options* options) {
  if (options == nullptr) return {};
  check_size(options->size, sizeof(Options), "the options");
  const std::span bytes(reinterpret_cast<const unsigned char*>(options), options->size);
  if (std::ranges::any_of(bytes.subspan(sizeof(Options)), std::identity())) {
    fail(ErrorCode::Unsupported, "an option is set that only a later release of Muntin has");
  }
  return *options;
}

inline std::string_view text_or_empty(const char* text) { return text != nullptr ? text : ""; }

inline std::optional<Isa> isa_named(const char* name) {
  return name != nullptr ? std::optional(parse_isa(name)) : std::nullopt;
}

inline Precision precision_named(const char* name) {
  return name != nullptr ? parse_precision(name) : Precision::F32;
}

template <class T>
std::optional<T> unless_zero(T value) {
  return value != 0 ? std::optional(value) : std::nullopt;
}

inline std::optional<std::uint64_t> seed_at(const std::uint64_t* seed) {
  return seed != nullptr ? std::optional(*seed) : std::nullopt;
}

RunOptions run_options(const muntin_run_options* options);

TensorInfo info_of(const muntin_tensor& tensor);
inline TensorView view_of(const muntin_tensor& tensor) { return {tensor.data, info_of(tensor)}; }

/// With no shape, its rank is dynamic.
muntin_tensor describe(const char* name, const void* data, DataType type,
                       const std::optional<Shape>& shape);

}  // namespace muntin::c_api

struct muntin_model : muntin::c_api::Handle<muntin::c_api::Kind::Model> {
  muntin::Model model;
};
