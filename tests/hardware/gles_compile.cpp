// Gives whole shaders to the driver's compiler: gles_compile [TEXT].
// It reads a file's name from each line of its input, and answers with a line: "ok", or the error.
// A valid shader that contains TEXT aborts the process, to rehearse a compiler's crash.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "gles/context_state.hpp"
#include "muntin/status.hpp"

namespace {

std::string contents_of(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

std::string verdict_on(muntin::gles::Driver& driver, const std::string& source) try {
  const unsigned program = driver.compile(source).id;
  driver.binary_of(program);  // A driver may put off its last passes until they are needed.
  driver.delete_program(program);
  return "ok";
} catch (const muntin::Error& error) {
  std::string message = error.what();
  std::ranges::replace(message, '\n', ' ');
  return message;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto context = muntin::gles::Context::shared();
  const muntin::gles::Context::Scope scope(context);
  for (std::string path; std::getline(std::cin, path);) {
    const std::string source = contents_of(path);
    const std::string verdict = verdict_on(*state_of(context).driver, source);
    if (verdict == "ok" && argc > 1 && source.find(argv[1]) != std::string::npos) std::abort();
    std::cout << verdict << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "gles_compile: " << error.what() << '\n';
  return 1;
}
