#pragma once

#include <optional>
#include <string>
#include <vector>

#include "muntin/session.hpp"

namespace muntin::cli {

/// `--shape [NAME=]1x3x224x224`, or `--shape SIZE=128`.
struct ShapeOption {
  std::string name;  ///< Empty for a model's only input.
  Shape shape;
};

/// How pixels become a float input. What is unset keeps its default.
struct PictureOptions {
  bool normalises() const { return scale || !mean.empty() || !deviation.empty(); }

  std::optional<double> scale;
  std::vector<double> mean;
  std::vector<double> deviation;
  bool bgr = false;
};

/// Everything that a call asks for. Each command reads the fields that it has flags for.
struct Options {
  enum class Command { Run, Bench, Profile, Verify, Inspect, Info };

  Command command = Command::Info;
  std::string model;
  LoadOptions load;
  SessionOptions session;  ///< Without a context: `open_device` makes that from `gpu`.
  gles::ContextOptions gpu;
  std::vector<ShapeOption> shapes;
  bool json = false;

  std::vector<std::string> files;  ///< Each is [NAME=]FILE.
  PictureOptions picture;

  std::optional<std::string> out;
  std::optional<std::string> labels;
  std::optional<int> top;

  std::optional<int> runs;
  double seconds = 2;
  std::optional<int> prompt;
  std::optional<int> new_tokens;
  bool f16_cache = false;
  std::optional<std::string> trace;
  bool all = false;

  std::optional<double> tolerance;

  bool nodes = false;
  bool plan = false;
};

}  // namespace muntin::cli
