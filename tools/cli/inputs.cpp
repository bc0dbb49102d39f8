#include "inputs.hpp"

#include <algorithm>
#include <random>

#include "elements.hpp"
#include "errors.hpp"
#include "files.hpp"
#include "npy.hpp"
#include "npz.hpp"
#include "shapes.hpp"
#include "text.hpp"

namespace muntin::cli {
namespace {

using Specs = std::vector<TensorSpec>;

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

/// A file that a call names, or one array of it.
struct Given {
  std::string file;
  std::optional<std::string> member{};
};

/// An archive that is given for one input holds an array of its name, or only one.
Given given_for(const std::string& input, const std::string& file) {
  if (!file.ends_with(".npz")) return {file};
  const std::vector names = npz_names(file);
  if (names.size() != 1 && std::ranges::count(names, input) == 0)
    fail("{} has no array \"{}\"; its arrays are {}", file, input, join(names));
  return {file, names.size() == 1 ? names[0] : input};
}

/// Files without a name go, in order, to the inputs that have none yet, and so do the arrays that
/// NumPy has only numbered.
void assign_files(const Specs& inputs, const std::vector<std::string>& arguments,
                  std::vector<Source>& sources) {
  const auto assign = [&](const TensorSpec& input, const Given& given) {
    Source& source = sources[&input - inputs.data()];
    if (source.file) fail("input \"{}\" is given twice", input.name);
    source = {input, given.file, given.member};
  };
  std::vector<Given> unnamed;
  for (const std::string& argument : arguments) {
    if (const TensorSpec* input = input_named_by(argument, inputs)) {
      assign(*input, given_for(input->name, argument.substr(input->name.size() + 1)));
    } else if (!argument.ends_with(".npz")) {
      unnamed.push_back({argument});
    } else {
      for (const std::string& name : npz_names(argument)) {
        const auto named = std::ranges::find(inputs, name, &TensorSpec::name);
        if (named == inputs.end() && !name.starts_with("arr_"))
          about_file(argument, [&] { fail_unknown_input(name, inputs); });
        named != inputs.end() ? assign(*named, {argument, name})
                              : unnamed.push_back({argument, name});
      }
    }
  }
  for (const Given& given : unnamed) {
    const auto vacant = std::ranges::find_if(sources, std::logical_not(), &Source::file);
    if (vacant == sources.end())
      fail("no input is left for {}; the model's inputs are {}", given.file, names_of(inputs));
    assign(inputs[vacant - sources.begin()], given);
  }
}

Input read_from_file(const Source& source, const PictureOptions& options) {
  const TensorSpec& input = source.spec;
  const std::string& file = *source.file;
  const std::string bytes = source.member ? read_npz(file, *source.member) : read_file(file);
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
  const TensorInfo info(*input.shape, input.type, input.quantization);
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

std::vector<Source> sources_of(const Model& model, const Options& options, WithoutFile fallback) {
  const Specs specs = shaped_inputs(model, options.shapes);
  std::vector<Source> sources(specs.size());
  assign_files(specs, options.files, sources);

  Specs missing;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (!sources[i].file) missing.push_back(specs[i]);
  }
  if (!missing.empty() && fallback == WithoutFile::Error) {
    fail("{} {} {}; the model's inputs are {}", missing.size() == 1 ? "input" : "the inputs",
         names_of(missing), missing.size() == 1 ? "needs a file" : "need files", names_of(specs));
  }
  for (std::size_t i = 0; i < specs.size() && !missing.empty(); ++i) {
    if (!sources[i].file || specs[i].size_names.empty()) continue;
    TensorSpec given = specs[i];
    given.shape = read_from_file(sources[i], options.picture).tensor.shape();
    share_sizes(given, missing);
  }
  settle_shapes(missing);
  auto next = missing.begin();
  for (Source& source : sources) {
    if (!source.file) source.spec = *next++;
  }
  return sources;
}

Input read_input(const Source& source, const PictureOptions& options) {
  return source.file ? read_from_file(source, options) : make_up_input(source.spec);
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
