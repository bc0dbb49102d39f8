#include "inputs.hpp"

#include <algorithm>
#include <random>

#include "elements.hpp"
#include "errors.hpp"
#include "files.hpp"
#include "npy.hpp"
#include "text.hpp"

namespace muntin::cli {
namespace {

using Specs = std::vector<TensorSpec>;

std::string names_of(const Specs& inputs) {
  if (inputs.empty()) return "none";
  return join(inputs, [](const TensorSpec& input) { return fmt::format("\"{}\"", input.name); });
}

[[noreturn]] void fail_unknown_input(std::string_view name, const Specs& inputs) {
  fail("the model has no input \"{}\"; its inputs are {}", name, names_of(inputs));
}

/// Throws unless `shape` is one that the input allows.
void check_shape(const TensorSpec& input, const Shape& shape) {
  const auto allows = [](Index wanted, Index size) {
    return wanted == Shape::dynamic || wanted == size;
  };
  if (input.shape && !std::ranges::equal(*input.shape, shape, allows)) {
    fail("input \"{}\" has the shape {}, not {}", input.name, to_string(*input.shape),
         to_string(shape));
  }
}

/// The input that NAME=FILE names; the longest name that fits, as both parts may hold a "=".
const TensorSpec* input_named_by(const std::string& argument, const Specs& inputs) {
  for (std::size_t end = argument.size(); end-- > 0;) {
    if (argument[end] != '=') continue;
    const auto found = std::ranges::find(inputs, argument.substr(0, end), &TensorSpec::name);
    if (found != inputs.end()) return &*found;
  }
  const std::size_t equals = argument.find('=');
  if (equals != std::string::npos && !std::filesystem::exists(argument)) {
    fail_unknown_input(argument.substr(0, equals), inputs);
  }
  return nullptr;
}

/// Each input's file. Those without a name go, in order, to the inputs that have none yet.
std::vector<std::optional<std::string>> assign_files(const Specs& inputs,
                                                     const std::vector<std::string>& arguments) {
  std::vector<std::optional<std::string>> files(inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    if (const TensorSpec* input = input_named_by(argument, inputs)) {
      std::optional<std::string>& file = files[input - inputs.data()];
      if (file) fail("input \"{}\" is given twice", input->name);
      file = argument.substr(input->name.size() + 1);
    } else {
      unnamed.push_back(argument);
    }
  }
  for (const std::string& file : unnamed) {
    const auto vacant = std::ranges::find_if(files, std::logical_not());
    if (vacant == files.end()) {
      fail("no input is left for {}; the model's inputs are {}", file, names_of(inputs));
    }
    *vacant = file;
  }
  return files;
}

Input read_from_file(const TensorSpec& input, const std::string& file,
                     const PictureOptions& options) {
  const std::string bytes = read_file(file);
  return about_file(file, [&]() -> Input {
    if (Picture::is_picture(bytes)) {
      auto [tensor, conversion] = convert_picture(bytes, input, options);
      return {input.name, std::move(tensor), file, std::move(conversion)};
    }
    if (!is_npy(bytes)) fail("this is neither a .npy file nor a JPEG, PNG or BMP picture");
    Tensor tensor = decode_npy(bytes);
    // The format has no BF16.
    if (input.type == DataType::BF16 && tensor.type() == DataType::F32) {
      tensor = from_doubles({tensor.shape(), input.type}, to_doubles(tensor));
    }
    if (tensor.type() != storage_type(input.type)) {
      fail("input \"{}\" is {}, not {}", input.name, to_string(input.type),
           to_string(tensor.type()));
    }
    check_shape(input, tensor.shape());
    return {input.name, std::move(tensor), file};
  });
}

/// Seeded noise for data; ones for wider integers and booleans, which tend to be indices and masks.
Input make_up_input(const TensorSpec& input) {
  const TensorInfo info(settled_shape(input), input.type, input.quantization);
  std::vector<double> values(info.elements(), 1);
  const bool is_byte = element_size(input.type) == 1 && input.type != DataType::Bool;
  if (is_float(input.type) || is_byte) {
    std::minstd_rand generator;
    std::uniform_real_distribution noise(is_byte ? 0.0 : -1.0, is_byte ? 127.0 : 1.0);
    std::ranges::generate(values, [&] { return noise(generator); });
  }
  return {input.name, from_doubles(info, values)};
}

}  // namespace

std::vector<TensorSpec> shaped_inputs(const Model& model, const std::vector<ShapeOption>& shapes) {
  Specs inputs = model.inputs();
  for (const auto& [name, shape] : shapes) {
    if (name.empty() && inputs.size() != 1) {
      fail("--shape needs a name, as in NAME={}; the model's inputs are {}", to_string(shape),
           names_of(inputs));
    }
    const auto input =
        name.empty() ? inputs.begin() : std::ranges::find(inputs, name, &TensorSpec::name);
    if (input == inputs.end()) fail_unknown_input(name, inputs);
    check_shape(*input, shape);
    input->shape = shape;
  }
  return inputs;
}

Shape settled_shape(const TensorSpec& input) {
  std::optional shape = input.shape;
  if (shape && shape->rank() > 1 && (*shape)[0] == Shape::dynamic) (*shape)[0] = 1;
  if (!shape || !shape->is_static()) {
    fail("input \"{0}\" has no fixed shape; give one with --shape {0}={1}", input.name,
         input.shape ? to_string(*input.shape) : "SHAPE");
  }
  return *shape;
}

std::vector<Source> sources_of(const Model& model, const Options& options, WithoutFile fallback) {
  const Specs specs = shaped_inputs(model, options.shapes);
  const std::vector files = assign_files(specs, options.files);
  std::vector<Source> sources;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (!files[i] && fallback == WithoutFile::Error) {
      fail("input \"{}\" needs a file; the model's inputs are {}", specs[i].name, names_of(specs));
    }
    sources.push_back({specs[i], files[i]});
  }
  return sources;
}

Input read_input(const Source& source, const PictureOptions& options) {
  return source.file ? read_from_file(source.spec, *source.file, options)
                     : make_up_input(source.spec);
}

std::vector<Input> read_inputs(const Model& model, const Options& options, WithoutFile fallback) {
  return read_inputs(sources_of(model, options, fallback), options.picture);
}

std::vector<Input> read_inputs(const std::vector<Source>& sources, const PictureOptions& picture) {
  std::vector<Input> inputs;
  inputs.reserve(sources.size());
  for (const Source& source : sources) inputs.push_back(read_input(source, picture));

  if ((picture.normalises() || picture.bgr) &&
      std::ranges::all_of(inputs, std::logical_not(), &Input::conversion)) {
    fail("--scale, --mean, --std and --bgr are for pictures, but no input is one");
  }
  return inputs;
}

std::vector<Named<ConstTensorView>> views_of(const std::vector<Input>& inputs) {
  std::vector<Named<ConstTensorView>> views;
  views.reserve(inputs.size());
  for (const Input& input : inputs) views.push_back({input.name, input.tensor});
  return views;
}

}  // namespace muntin::cli
