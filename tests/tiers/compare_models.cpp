/// @file
/// Compares models' outputs between architectures:
///
///     compare_models record FOLDER MODEL...    writes those of this machine's default tier
///     compare_models check FOLDER MODEL...     holds each of this machine's tiers to them
///
/// Integers must be the same bytes, and floats within the tolerance of whole models.

#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <random>

#include "core/error.hpp"
#include "muntin/muntin.hpp"
#include "platform/isa.hpp"

namespace muntin::test {
namespace {

namespace fs = std::filesystem;

constexpr double model_tolerance = 1e-4;
/// Twenty roundings to F16. This only checks that the tier is wired up; its tile has a derived
/// bound.
constexpr double f16_tolerance = 20 * 0x1p-11;

std::span<char> bytes_of(const TensorView& tensor) {
  return {static_cast<char*>(tensor.data()), static_cast<std::size_t>(tensor.info().bytes())};
}

/// The standard fixes the engine's sequence, though not a distribution's.
Tensor noise(const TensorSpec& spec) {
  Shape shape = spec.shape.value_or(Shape{});
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<Index>(shape[axis], 1);
  Tensor tensor(TensorInfo(shape, spec.type));
  std::mt19937 engine;
  if (spec.type == DataType::F32) {
    for (float& value : tensor.values<float>()) value = static_cast<float>(engine() % 256) / 256;
  } else {
    for (char& byte : bytes_of(tensor)) byte = static_cast<char>(engine());
  }
  return tensor;
}

Outputs outputs_of(const Model& model, Isa isa) {
  Session session(model, {.threads = 2, .isa = isa});
  return session.run({{"", noise(session.inputs()[0])}});
}

/// The relative L2 error of floats, and for other types the number of bytes that differ.
double distance(const Tensor& actual, const Tensor& expected) {
  if (actual.type() != DataType::F32) {
    const std::span<char> bytes = bytes_of(actual);
    return std::inner_product(bytes.begin(), bytes.end(), bytes_of(expected).begin(), 0.0,
                              std::plus(), std::not_equal_to());
  }
  double error = 0;
  double size = 0;
  for (Index i = 0; const float value : expected.values<float>()) {
    error = std::hypot(error, actual.values<float>()[i++] - value);
    size = std::hypot(size, value);
  }
  return error / size;
}

void record(const Model& model, const fs::path& path) {
  std::ofstream file(path, std::ios::binary);
  for (const Tensor& output : outputs_of(model, default_isa())) {
    file.write(bytes_of(output).data(), output.info().bytes());
  }
  require(file.flush().good(), "cannot write {}", path.string());
}

void check(const Model& model, const fs::path& path, Isa isa) {
  std::ifstream file(path, std::ios::binary);
  double worst = 0;
  for (const Tensor& actual : outputs_of(model, isa)) {
    const Tensor expected(actual.info());
    file.read(bytes_of(expected).data(), expected.info().bytes());
    require(file.good(), "cannot read {}", path.string());
    const double error = distance(actual, expected);
    require(error <= (isa == Isa::NeonF16 ? f16_tolerance : model_tolerance),
            "{} on {} is off by {}", path.stem().string(), isa, error);
    worst = std::max(worst, error);
  }
  std::cout << text("{} on {}: off by {:.2g}\n", path.stem().string(), isa, worst);
}

void run(const std::vector<std::string>& arguments) {
  require(arguments.size() > 2 && (arguments[0] == "record" || arguments[0] == "check"),
          "usage: compare_models record|check FOLDER MODEL...");
  std::vector<Isa> tiers = isas();
  if (can_run(Isa::NeonF16)) tiers.push_back(Isa::NeonF16);
  for (const fs::path file : std::span(arguments).subspan(2)) {
    const Model model = Model::load(file);
    const fs::path path = arguments[1] / file.filename().replace_extension("outputs");
    if (arguments[0] == "record") {
      record(model, path);
    } else {
      for (const Isa isa : tiers) check(model, path, isa);
    }
  }
}

}  // namespace
}  // namespace muntin::test

int main(int count, char** arguments) {
  try {
    muntin::test::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
