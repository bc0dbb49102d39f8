#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "muntin/export.hpp"

namespace muntin {

/// What kind of thing went wrong. Later releases may add codes.
enum class ErrorCode {
  Ok,
  InvalidArgument,  ///< A call broke a rule of its contract.
  InvalidModel,     ///< A model is corrupt or contradicts itself.
  Unsupported,      ///< The request is valid, but this build or machine cannot serve it.
  Io,               ///< A file could not be read.
  OutOfMemory,      ///< An allocation failed, or would pass the limit that the caller set.
  Device,           ///< A GPU or its driver failed.
  Cancelled,        ///< A run was told to stop, or passed its deadline.
};

/// The verdict of a `validate` function: success, or a code and a message that names the cause.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == ErrorCode::Ok; }
  explicit operator bool() const { return ok(); }
  ErrorCode code() const { return code_; }
  const std::string& message() const { return message_; }

  bool operator==(const Status&) const = default;

 private:
  ErrorCode code_ = ErrorCode::Ok;
  std::string message_;
};

/// What every function but `validate` throws, in every build type.
class MUNTIN_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }
  Status status() const { return {code_, what()}; }

 private:
  ErrorCode code_;
};

}  // namespace muntin
