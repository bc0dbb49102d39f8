#pragma once

#include <cstddef>
#include <string_view>

namespace muntin::cli {

/// A progress bar on standard error, if that is a terminal. It is gone once this is.
class Progress {
 public:
  explicit Progress(std::size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { hide(); }

  void show(std::size_t done) const;
  /// Makes room for other text, until the next `show`.
  void hide() const { draw(""); }

 private:
  void draw(std::string_view line) const;

  std::size_t total_;
  bool is_terminal_;
};

}  // namespace muntin::cli
