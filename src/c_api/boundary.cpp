#include "c_api/boundary.hpp"

#include <array>
#include <new>

#include "muntin/version.hpp"

namespace muntin::c_api {
namespace {

/// Of a fixed size, since it also reports that memory ran out.
thread_local std::array<char, 2048> last_error{};

constexpr std::pair<muntin_type, DataType> element_types[] = {
    {MUNTIN_F32, DataType::F32},  {MUNTIN_U8, DataType::U8},     {MUNTIN_S8, DataType::S8},
    {MUNTIN_U16, DataType::U16},  {MUNTIN_S16, DataType::S16},   {MUNTIN_S32, DataType::S32},
    {MUNTIN_S64, DataType::S64},  {MUNTIN_BOOL, DataType::Bool}, {MUNTIN_F16, DataType::F16},
    {MUNTIN_F64, DataType::F64},  {MUNTIN_U32, DataType::U32},   {MUNTIN_U64, DataType::U64},
    {MUNTIN_BF16, DataType::BF16}};

muntin_status status_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::InvalidArgument: return MUNTIN_INVALID_ARGUMENT;
    case ErrorCode::InvalidModel: return MUNTIN_INVALID_MODEL;
    case ErrorCode::Unsupported: return MUNTIN_UNSUPPORTED;
    case ErrorCode::Io: return MUNTIN_IO;
    case ErrorCode::OutOfMemory: return MUNTIN_OUT_OF_MEMORY;
    case ErrorCode::Device: return MUNTIN_DEVICE;
    case ErrorCode::Cancelled: return MUNTIN_CANCELLED;
    case ErrorCode::Ok: break;
  }
  return MUNTIN_INTERNAL;
}

muntin_status report(muntin_status status, std::string_view message) {
  std::size_t length = std::min(message.size(), last_error.size() - 1);
  // A long one is cut between characters.
  while (length > 0 && length < message.size() && (message[length] & 0xC0) == 0x80) --length;
  last_error[message.copy(last_error.data(), length)] = '\0';
  return status;
}

}  // namespace

muntin_status report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_for(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return report(MUNTIN_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(MUNTIN_INTERNAL, error.what());
  } catch (...) {
    return report(MUNTIN_INTERNAL, "a callback threw an exception");
  }
}

void check_size(std::size_t size, std::size_t least, std::string_view role) {
  constexpr std::size_t most = 4096;
  require(size >= least && size <= most, "the size of {} is {}; set it to their sizeof", role,
          size);
}

RunOptions run_options(const muntin_run_options* options) {
  using Clock = std::chrono::steady_clock;
  constexpr double a_century = 3e9;
  const muntin_run_options own = read_options(options);
  require(own.timeout_seconds >= 0, "a timeout must be 0 or more seconds, not {}",
          own.timeout_seconds);
  RunOptions run;
  if (own.timeout_seconds > 0 && own.timeout_seconds < a_century) {
    run.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                      std::chrono::duration<double>(own.timeout_seconds));
  }
  if (own.is_cancelled != nullptr) {
    run.is_cancelled = [ask = own.is_cancelled, context = own.context] {
      return ask(context) != 0;
    };
  }
  return run;
}

TensorInfo info_of(const muntin_tensor& tensor) {
  const auto* type =
      std::ranges::find(element_types, tensor.type, &std::pair<muntin_type, DataType>::first);
  require(type != std::end(element_types), "there is no type number {}", tensor.type);
  require(tensor.rank >= 0 && tensor.rank <= max_rank, "a rank must be from 0 to {}, not {}",
          max_rank, tensor.rank);
  Shape shape;
  for (const std::int64_t size : std::span(tensor.shape).first(tensor.rank)) shape.push_back(size);
  return {shape, type->second};
}

muntin_tensor describe(const char* name, const void* data, DataType type,
                       const std::optional<Shape>& shape) {
  const auto* found = std::ranges::find(element_types, storage_type(type),
                                        &std::pair<muntin_type, DataType>::second);
  muntin_tensor tensor{name,
                       const_cast<void*>(data),
                       found != std::end(element_types) ? found->first : 0,
                       shape ? shape->rank() : MUNTIN_DYNAMIC,
                       {}};
  if (shape) std::ranges::copy(*shape, tensor.shape);
  return tensor;
}

}  // namespace muntin::c_api

const char* muntin_last_error() { return muntin::c_api::last_error.data(); }

const char* muntin_version() { return muntin::version().data(); }
