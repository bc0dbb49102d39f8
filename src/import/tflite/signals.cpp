// Spectra, and random numbers.

#include <array>

#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/generators.hpp"
#include "ops/random.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::tflite {
namespace {

ValueList rfft2d(const Node& node) {
  const Value lengths = node.wide(1);
  const auto transform = [&](Value x, Index which) {
    return call("DFT", {x, ops::slice(lengths, 0, which, which + 1), x.literal(Dims{which - 3})},
                {{"onesided", which == 1}});
  };
  Value spectrum = transform(ops::unsqueeze(node[0], {-1}), 1);
  // TensorFlow writes a transform along one axis as one of a single row.
  const bool is_one_row = ops::slice(lengths, 0, 0, 1).scalar() == 1;
  spectrum = is_one_row ? ops::slice(spectrum, -3, 0, 1) : transform(spectrum, 0);
  return {ops::squeeze(ops::slice(spectrum, -1, 0, 1), {-1}),
          ops::squeeze(ops::slice(spectrum, -1, 1, 2), {-1})};
}

const Contents& complex_input(const Node& node) {
  require(static_cast<bool>(node.contents(0).imaginary), "its input must be complex");
  return node.contents(0);
}

ValueList complex_abs(const Node& node) {
  // In F64, where the squares cannot overflow.
  const Value real = ops::cast(complex_input(node).value, DataType::F64);
  const Value imaginary = ops::cast(complex_input(node).imaginary, DataType::F64);
  return call("Sqrt", real * real + imaginary * imaginary);
}

/// With both at 0, the session's seed counts.
std::optional<float> seed_of(const Node& node) {
  const auto& options = node.options<file::Random>(file::Options::Random);
  if (options.seed() == 0 && options.second_seed() == 0) return {};
  constexpr Index modulus = 4093;
  return static_cast<float>((options.seed() % modulus * modulus) +
                            (options.second_seed() % modulus));
}

template <bool IsNormal>
ValueList noise(const Node& node) {
  return ops::draw(IsNormal, node.wide(0), seed_of(node));
}

ValueList multinomial(const Node& node) {
  std::vector<Attribute> attributes{{"sample_size", node.integer(1)},
                                    {"dtype", node.result_type()}};
  if (const std::optional<float> seed = seed_of(node)) attributes.emplace_back("seed", *seed);
  return call("Multinomial", node[0], attributes);
}

}  // namespace

std::span<const Row> signal_rows() {
  using enum file::Builtin;
  using N = const Node&;
  static constexpr auto rows = std::to_array<Row>({
      {COMPLEX_ABS, complex_abs},
      {IMAG, [](N node) -> ValueList { return complex_input(node).imaginary; }},
      {MULTINOMIAL, multinomial},
      {RANDOM_STANDARD_NORMAL, noise<true>},
      {RANDOM_UNIFORM, noise<false>},
      {REAL, [](N node) -> ValueList { return complex_input(node).value; }},
      {RFFT2D, rfft2d},
  });
  return rows;
}

}  // namespace muntin::tflite
