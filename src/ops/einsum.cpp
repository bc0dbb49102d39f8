#include <algorithm>
#include <array>

#include "core/limits.hpp"
#include "ops/arithmetic.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

/// @file
/// Einsum as transposes, sums and matmuls, two operands at a time from the left.

namespace muntin::ops {
namespace {

/// A letter for each axis. Those under an ellipsis get digits, aligned at its end.
using Labels = std::string;

bool contains(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

Labels filtered(Labels labels, const Labels& others, bool keeps_shared) {
  std::erase_if(labels, [&](char label) { return contains(others, label) != keeps_shared; });
  return labels;
}

Labels shared(const Labels& labels, const Labels& others) { return filtered(labels, others, true); }
Labels without(const Labels& labels, const Labels& others) {
  return filtered(labels, others, false);
}
int count_of(const Labels& labels) { return static_cast<int>(labels.size()); }

/// The axes that `wanted` names, in its order.
Dims axes_of(const Labels& wanted, const Labels& labels) {
  Dims axes;
  for (const char label : wanted) axes.push_back(static_cast<Index>(labels.find(label)));
  return axes;
}

/// The elements whose positions along two axes are equal. The later axis goes.
struct Diagonal final : Rearrangement {
  Diagonal(int kept, int dropped) : kept(kept), dropped(dropped) {}

  std::string name() const override { return "Diagonal"; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    const std::optional<int> rank = inputs[0].rank();
    return PartialInfo::of_rank(inputs[0].type, rank ? std::optional(*rank - 1) : std::nullopt);
  }

  Region region(const InputViews& inputs, int /*output*/) const override {
    const Shape& shape = inputs.shape(0);
    require(shape[kept] == shape[dropped], "axes {} and {} of the shape {} have one label", kept,
            dropped, shape);
    const auto shortened = [&](const Dims& numbers) {
      return concatenated(subshape(numbers, 0, dropped),
                          subshape(numbers, dropped + 1, shape.rank()));
    };
    Strides strides = inputs.info(0).strides();
    strides[kept] += strides[dropped];
    return {0, with_shape(inputs.info(0), shortened(shape)).with_strides(shortened(strides))};
  }

  int kept;
  int dropped;
};

struct Term {
  /// Takes diagonals until no label is repeated.
  Term distinct() const {
    Term term = *this;
    for (int axis = count_of(labels) - 1; axis > 0; --axis) {
      const auto first = static_cast<int>(labels.find(labels[axis]));
      if (first == axis) continue;
      term.value = emit(Diagonal(first, axis), term.value);
      term.labels.erase(axis, 1);
    }
    return term;
  }

  /// Sums over the axes that are not `needed`.
  Term summed_to(const Labels& needed) const {
    const Dims axes = axes_of(without(labels, needed), labels);
    if (axes.rank() == 0) return *this;
    return {squeeze(reduce(Reduction::Sum, value, axes), axes), shared(labels, needed)};
  }

  /// With the axes of `order`, of which those that it lacks have size 1.
  Value arranged(const Labels& order) const {
    return unsqueeze(transpose(value, axes_of(shared(order, labels), labels)),
                     axes_of(without(order, labels), order));
  }

  Value sizes(const Labels& wanted) const {
    return call("Gather", {shape_of(value), value.literal(axes_of(wanted, labels))});
  }

  /// Whether one of these axes might have size 1.
  bool may_broadcast(const Labels& wanted) const {
    const std::optional<Shape> shape = value.partial_info().shape;
    return !shape || std::ranges::any_of(axes_of(wanted, labels),
                                         [&](Index axis) { return (*shape)[axis] <= 1; });
  }

  Value value;
  Labels labels;
};

/// Gives the `count` axes from `first` on other sizes.
Value with_sizes(Value x, int first, int count, Value sizes) {
  const Value shape = shape_of(x);
  return reshape(x, emit(Concat(0), {slice(shape, 0, 0, first), sizes,
                                     slice(shape, 0, first + count, max_rank)}));
}

/// Makes one axis of the `count` from `first` on.
Value merge_axes(Value x, int first, int count) {
  if (count == 1) return x;
  return with_sizes(x, first, count,
                    reduce(Reduction::Prod, slice(shape_of(x), 0, first, first + count), {0}));
}

/// The product of two terms, summed over the shared axes that are not `needed`.
Term contract(const Term& a, const Term& b, const Labels& needed) {
  const Labels batch = shared(shared(a.labels, b.labels), needed);
  const Labels depth = without(shared(a.labels, b.labels), needed);
  const Labels rows = without(a.labels, b.labels);
  const Labels columns = without(b.labels, a.labels);
  const Labels result = batch + rows + columns;
  if (depth.empty()) return {a.arranged(result) * b.arranged(result), result};

  // Expanding copies nothing where the sizes are equal, and it refuses those that do not match,
  // which merging would hide. Weights are left alone, so that they stay constants.
  Value left = expand(a.arranged(batch + rows + depth), b.sizes(depth));
  Value right = b.arranged(batch + depth + columns);
  if (b.may_broadcast(depth)) {
    const Value ones = right.literal(Dims::filled(count_of(columns), 1));
    right = expand(right, emit(Concat(0), {a.sizes(depth), ones}));
  }
  const int first = count_of(batch);
  left = merge_axes(merge_axes(left, first, count_of(rows)), first + 1, count_of(depth));
  right = merge_axes(merge_axes(right, first, count_of(depth)), first + 1, count_of(columns));
  Value product = call("MatMul", {left, right});
  if (columns.size() != 1) product = with_sizes(product, first + 1, 1, b.sizes(columns));
  if (rows.size() != 1) product = with_sizes(product, first, 1, a.sizes(rows));
  return {product, result};
}

/// Puts `hidden(letters)` digits in the place of an ellipsis.
template <class Hidden>
Labels parse_labels(std::string subscripts, const Hidden& hidden) {
  const std::size_t ellipsis = subscripts.find("...");
  if (ellipsis != std::string::npos) subscripts.erase(ellipsis, 3);
  for (const char label : subscripts) {
    require((label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'),
            "the equation has \"{}\" where a letter should be", label);
  }
  if (ellipsis == std::string::npos) return subscripts;
  const int count = std::max(hidden(count_of(subscripts)), 0);
  return subscripts.insert(ellipsis, Labels("01234567").substr(max_rank - count));
}

std::vector<Term> parse_terms(std::string_view list, const ValueList& inputs) {
  const Index count = std::ranges::count(list, ',') + 1;
  require(count == std::ssize(inputs), "the equation has {} operands, but it has {} inputs", count,
          inputs.size());
  std::vector<Term> terms;
  for (const Value input : inputs) {
    const std::string subscripts(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(subscripts.size() + 1, list.size()));
    const Labels labels = parse_labels(subscripts, [&](int named) { return input.rank() - named; });
    require(count_of(labels) == input.rank(), "\"{}\" does not suit an input of rank {}",
            subscripts, input.rank());
    terms.push_back({input, labels});
  }
  return terms;
}

Labels labels_of(std::span<const Term> terms) {
  Labels all;
  for (const Term& term : terms) all += term.labels;
  return all;
}

/// Without subscripts: the ellipsis, and in alphabetical order the letters that appear once.
Labels parse_result(const std::optional<std::string>& subscripts, const Labels& all) {
  const Labels hidden = shared("01234567", all);
  if (!subscripts) {
    Labels once = without(all, hidden);
    std::erase_if(once, [&](char label) { return std::ranges::count(all, label) > 1; });
    std::ranges::sort(once);
    return hidden + once;
  }
  Labels result = parse_labels(*subscripts, [&](int /*named*/) { return count_of(hidden); });
  for (const char label : result) {
    require(contains(all, label) && std::ranges::count(result, label) == 1,
            "the result's \"{}\" is repeated, or in no operand", label);
  }
  return result;
}

ValueList define_einsum(Call& call) {
  require(call[0].type() != DataType::Bool, "it takes numbers, not Bool");
  check_limit(std::ssize(call.inputs), max_einsum_operands, "inputs");
  auto equation = call.attributes.required<std::string>("equation");
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::vector<Term> terms = parse_terms(equation.substr(0, arrow), call.inputs);
  const Labels result = parse_result(
      arrow == std::string::npos ? std::nullopt : std::optional(equation.substr(arrow + 2)),
      labels_of(terms));
  const auto needed_after = [&](std::size_t term) {
    return result + labels_of(std::span(terms).subspan(term + 1));
  };
  Term total = terms[0].distinct().summed_to(needed_after(0));
  for (std::size_t i = 1; i < terms.size(); ++i) {
    const Labels needed = needed_after(i);
    total = contract(total, terms[i].distinct().summed_to(total.labels + needed), needed);
  }
  return total.arranged(result);
}

}  // namespace

DefinitionTable einsum_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Einsum", 1, Definition::any, define_einsum},
  });
  return definitions;
}

}  // namespace muntin::ops
