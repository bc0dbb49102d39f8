#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>

#include "arguments.hpp"
#include "commands.hpp"
#include "errors.hpp"
#include "files.hpp"

namespace muntin::cli {
namespace {

std::optional<Report> perform(const Options& options) {
  switch (options.command) {
    case Options::Command::Run: return run(options);
    case Options::Command::Bench: return bench(options);
    case Options::Command::Profile: return profile(options);
    case Options::Command::Verify: return verify(options);
    case Options::Command::Inspect: return inspect(options);
    case Options::Command::Info: break;
  }
  return info();
}

std::optional<Report> perform_with_advice(const Options& options) {
  try {
    return perform(options);
  } catch (const Error& error) {
    const auto model = std::ranges::find_if(options.files, [](const std::string& file) {
      return file.ends_with(".onnx") || file.ends_with(".tflite");
    });
    if (error.code() != ErrorCode::InvalidModel || model == options.files.end()) throw;
    fail("{}. The model comes first: {} {}", error.what(), *model, options.model);
  }
}

ExitStatus serve(int count, const char* const* arguments) {
  const std::variant parsed = parse_arguments(count, arguments);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  const auto& options = std::get<Options>(parsed);
  const std::optional report = perform_with_advice(options);
  if (!report) return ExitStatus::Success;
  write_standard_output(options.json ? to_json_text(*report) : to_text(*report));
  const auto* inspected = std::get_if<InspectReport>(&*report);
  if (inspected != nullptr && inspected->refusal) throw std::runtime_error(*inspected->refusal);
  const auto* verdict = std::get_if<VerifyReport>(&*report);
  return verdict == nullptr || verdict->agrees() ? ExitStatus::Success : ExitStatus::Failure;
}

}  // namespace
}  // namespace muntin::cli

int main(int count, char** arguments) {
  try {
    return static_cast<int>(muntin::cli::serve(count, arguments));
  } catch (const std::bad_alloc&) {
    std::fputs("muntin: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "muntin: %s\n", error.what());
  }
  return static_cast<int>(muntin::cli::ExitStatus::Failure);
}
