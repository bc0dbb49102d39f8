#pragma once

#include <optional>
#include <string>
#include <vector>

#include "muntin/session.hpp"
#include "options.hpp"
#include "picture_input.hpp"

namespace muntin::cli {

/// A value for one of a model's inputs, and where it came from.
struct Input {
  std::string name;
  Tensor tensor;
  std::optional<std::string> file;
  std::optional<Conversion> conversion;  ///< If the file is a picture.
};

/// What an input gets if the call names no file for it.
enum class WithoutFile { Error, MadeUpValues };

/// One of a model's inputs, with the shape and the file that the call gives it.
struct Source {
  TensorSpec spec;
  std::optional<std::string> file;
  /// Which array, if that is a .npz file.
  std::optional<std::string> member{};
};

/// In the model's order.
std::vector<Source> sources_of(const Model& model, const Options& options, WithoutFile fallback);

/// Without a file, the values are made up.
Input read_input(const Source& source, const PictureOptions& options);

/// A value for each of the model's inputs, in its order.
std::vector<Input> read_inputs(const Model& model, const Options& options, WithoutFile fallback);
std::vector<Input> read_inputs(const std::vector<Source>& sources, const PictureOptions& picture);

/// What `Session::run` takes. It refers to `inputs`.
std::vector<Named<ConstTensorView>> views_of(const std::vector<Input>& inputs);

}  // namespace muntin::cli
