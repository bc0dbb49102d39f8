#include "progress.hpp"
#include "os.hpp"

#include <fmt/core.h>

#include <string>

namespace muntin::cli {

Progress::Progress(std::size_t total) : total_(total), is_terminal_(is_terminal(stderr)) {}

void Progress::show(std::size_t done) const {
  constexpr std::size_t width = 30;
  draw(fmt::format("[{:{}}] {}/{}", std::string(width * done / total_, '#'), width, done, total_));
}

void Progress::draw(std::string_view line) const {
  if (is_terminal_)
    std::fprintf(stderr, "\r%.*s\x1b[K", static_cast<int>(line.size()), line.data());
}

}  // namespace muntin::cli
