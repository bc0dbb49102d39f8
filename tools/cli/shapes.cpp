#include "shapes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "errors.hpp"
#include "text.hpp"

namespace muntin::cli {
namespace {

using Specs = std::vector<TensorSpec>;

/// Empty unless the size is dynamic and has a name.
std::string open_size_name(const TensorSpec& input, int axis) {
  return (*input.shape)[axis] == Shape::dynamic && !input.size_names.empty()
             ? input.size_names[axis]
             : "";
}

int known_rank(const TensorSpec& input) { return input.shape ? input.shape->rank() : 0; }

/// Tells whether any input has an open size of this name.
bool set_size(Specs& inputs, const std::string& name, Index size) {
  bool found = false;
  for (TensorSpec& input : inputs) {
    for (int axis = 0; axis < known_rank(input); ++axis) {
      if (open_size_name(input, axis) != name) continue;
      (*input.shape)[axis] = size;
      found = true;
    }
  }
  return found;
}

std::set<std::string> open_size_names(const Specs& inputs) {
  std::set<std::string> names;
  for (const TensorSpec& input : inputs) {
    for (int axis = 0; axis < known_rank(input); ++axis) names.insert(open_size_name(input, axis));
  }
  names.erase("");
  return names;
}

/// The values of --shape that would settle this input: by its sizes' names, if all have one.
std::vector<std::string> wanted_for(const TensorSpec& input) {
  const std::string whole = input.name + '=' + (input.shape ? to_string(*input.shape) : "SHAPE");
  std::vector<std::string> sizes;
  for (int axis = 0; axis < known_rank(input); ++axis) {
    if ((*input.shape)[axis] != Shape::dynamic) continue;
    const std::string name = open_size_name(input, axis);
    if (name.empty()) return {whole};
    sizes.push_back(name.find_first_of(" *()") == std::string::npos ? name + "=N"
                                                                    : "'" + name + "=N'");
  }
  return input.shape ? sizes : std::vector{whole};
}

}  // namespace

std::string names_of(const Specs& inputs) {
  if (inputs.empty()) return "none";
  return join(inputs, [](const TensorSpec& input) { return fmt::format("\"{}\"", input.name); });
}

void fail_unknown_input(std::string_view name, const Specs& inputs) {
  fail("the model has no input \"{}\"; its inputs are {}", name, names_of(inputs));
}

void check_shape(const TensorSpec& input, const Shape& shape) {
  const auto allows = [](Index wanted, Index size) {
    return wanted == Shape::dynamic || wanted == size;
  };
  if (input.shape && !std::ranges::equal(*input.shape, shape, allows)) {
    fail("input \"{}\" has the shape {}, not {}", input.name, to_string(*input.shape),
         to_string(shape));
  }
}

std::vector<TensorSpec> shaped_inputs(const Model& model, const std::vector<ShapeOption>& shapes) {
  Specs inputs = model.inputs();
  for (const auto& [name, shape] : shapes) {
    if (name.empty() && inputs.size() != 1) {
      fail("--shape needs a name, as in NAME={}; the model's inputs are {}", to_string(shape),
           names_of(inputs));
    }
    const auto input =
        name.empty() ? inputs.begin() : std::ranges::find(inputs, name, &TensorSpec::name);
    if (input == inputs.end()) {
      if (shape.rank() == 1 && set_size(inputs, name, shape[0])) continue;
      if (const auto sizes = open_size_names(inputs); shape.rank() == 1 && !sizes.empty()) {
        fail("the model has no input or open size \"{}\"; its inputs are {}, and its open sizes {}",
             name, names_of(inputs), fmt::to_string(fmt::join(sizes, ", ")));
      }
      fail_unknown_input(name, inputs);
    }
    check_shape(*input, shape);
    input->shape = shape;
  }
  return inputs;
}

void share_sizes(const TensorSpec& given, Specs& inputs) {
  for (int axis = 0; axis < std::min<int>(known_rank(given), given.size_names.size()); ++axis) {
    const std::string& name = given.size_names[axis];
    if (!name.empty()) set_size(inputs, name, (*given.shape)[axis]);
  }
}

void settle_shapes(Specs& inputs) {
  for (const TensorSpec& input : inputs) share_sizes(input, inputs);
  Specs open;
  std::vector<std::string> wanted;
  for (TensorSpec& input : inputs) {
    if (known_rank(input) > 1 && (*input.shape)[0] == Shape::dynamic) (*input.shape)[0] = 1;
    if (input.shape && input.shape->is_static()) continue;
    open.push_back(input);
    for (const std::string& value : wanted_for(input)) {
      if (std::ranges::count(wanted, value) == 0) wanted.push_back(value);
    }
  }
  if (open.empty()) return;
  fail("{} {} {} no fixed shape; give one with --shape {}",
       open.size() == 1 ? "input" : "the inputs", names_of(open), open.size() == 1 ? "has" : "have",
       fmt::to_string(fmt::join(wanted, " --shape ")));
}

}  // namespace muntin::cli
