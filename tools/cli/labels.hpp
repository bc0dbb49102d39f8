#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "muntin/shape.hpp"

namespace muntin::cli {

struct ScoredClass {
  Index index = 0;  ///< Its position in the model's output.
  std::string label;
  double score = 0;
};

/// Classes, best first.
using Ranking = std::vector<ScoredClass>;

/// The names of a classifier's classes.
class Labels {
 public:
  /// For any classes, which then have only their numbers.
  Labels() = default;
  /// Reads a UTF-8 file with one name a line.
  explicit Labels(const std::filesystem::path& path);

  Index size() const { return std::ssize(names_); }

  /// Whether an output of this shape holds a score for each label, or for each but a leading
  /// "background", perhaps for a batch.
  bool fit(const Shape& shape) const;

  /// The best `count` classes for each item of the batch, in an output whose shape fits.
  std::vector<Ranking> rank(std::span<const double> scores, const Shape& shape, Index count) const;

 private:
  std::vector<std::string> names_;
};

}  // namespace muntin::cli
