#include "cpu/gemm/excess.hpp"
#include "core/tensor_views.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace muntin::cpu {
namespace {

/// 255 times this still fits 16 bits.
constexpr int headroom = 128;

/// The list starts with the short sum and the number of panels.
constexpr Index header_words = 2;

/// One panel, whose steps are lines of 4 weights for each column.
struct BytePanel {
  std::int8_t* line(Index step) const { return weights + (step * line_bytes); }

  /// The line that shares this even step's sums of four, or zeros.
  std::int8_t* partner(Index step) const { return step + 1 < steps ? line(step + 1) : zeros; }

  std::int8_t* weights;
  Index steps;
  Index line_bytes;
  std::int8_t* zeros;
};

/// How many sums of two and of four need clipping.
struct Overflows {
  Index pairs = 0;
  Index fours = 0;
};

Overflows count_overflows(const std::int8_t* first, const std::int8_t* second, Index bytes) {
  // The weights of one sign add up to half of this.
  const auto overflows = [](std::int16_t sizes, std::int16_t sum) {
    return std::max<std::int16_t>(sizes + sum, sizes - sum) > 2 * headroom ? 1 : 0;
  };
  const auto size = [](std::int16_t weight) { return std::max<std::int16_t>(weight, -weight); };
  std::int16_t pairs = 0;
  std::int16_t fours = 0;
  for (Index i = 0; i < bytes; i += 2) {
    const std::int16_t sizes[] = {std::int16_t(size(first[i]) + size(first[i + 1])),
                                  std::int16_t(size(second[i]) + size(second[i + 1]))};
    const std::int16_t sums[] = {std::int16_t(first[i] + first[i + 1]),
                                 std::int16_t(second[i] + second[i + 1])};
    pairs += overflows(sizes[0], sums[0]) + overflows(sizes[1], sums[1]);
    fours += overflows(sizes[0] + sizes[1], sums[0] + sums[1]);
  }
  return {pairs, fours};
}

/// Takes from the largest of one short sum's weights until the rest fit.
void clip(const BytePanel& panel, std::span<std::int8_t* const> weights,
          std::vector<ExcessList::Entry>& entries) {
  for (const int sign : {1, -1}) {
    const auto size = [sign](const std::int8_t* weight) { return std::max(sign * *weight, 0); };
    int excess = -headroom;
    for (const std::int8_t* weight : weights) excess += size(weight);
    while (excess > 0) {
      std::int8_t* largest = std::ranges::max(weights, {}, size);
      const int amount = std::min(size(largest), excess);
      const Index at = largest - panel.weights;
      entries.push_back({static_cast<std::int32_t>((at / panel.line_bytes * 4) + (at % 4)),
                         static_cast<std::int16_t>(at % panel.line_bytes / 4),
                         static_cast<std::int16_t>(sign * amount)});
      *largest = static_cast<std::int8_t>(*largest - (sign * amount));
      excess -= amount;
    }
  }
}

void clip(const BytePanel& panel, int short_sum, std::vector<ExcessList::Entry>& entries) {
  for (Index step = 0; step < panel.steps; step += 2) {
    std::int8_t* first = panel.line(step);
    std::int8_t* second = panel.partner(step);
    const Overflows found = count_overflows(first, second, panel.line_bytes);
    if ((short_sum == 4 ? found.fours : found.pairs) == 0) continue;
    for (Index i = 0; i < panel.line_bytes; i += 2) {
      const std::array weights{first + i, first + i + 1, second + i, second + i + 1};
      for (int at = 0; at < 4; at += short_sum)
        clip(panel, std::span(weights).subspan(at, short_sum), entries);
    }
  }
}

/// 1 stands for the tile that needs no clipping.
int fastest_short_sum(std::span<const BytePanel> panels, int most) {
  Overflows all;
  Index weights = 0;
  for (const BytePanel& panel : panels) {
    weights += panel.steps * panel.line_bytes;
    for (Index step = 0; step < panel.steps; step += 2) {
      const Overflows found =
          count_overflows(panel.line(step), panel.partner(step), panel.line_bytes);
      all = {all.pairs + found.pairs, all.fours + found.fours};
    }
  }
  // In thousandths of a cycle for each row, on Zen 3.
  constexpr Index per_excess = 1500;
  const auto cost = [&](int short_sum) {
    if (short_sum == 4) return (26 * weights) + (per_excess * all.fours);
    return short_sum == 2 ? (33 * weights) + (per_excess * all.pairs) : 40 * weights;
  };
  return std::ranges::min({1, std::min(2, most), most}, {}, cost);
}

}  // namespace

Tensor clip_weights(const ConstTensorView& panels, ClippingLimits limits) {
  const Tensor copy = Tensor::copy_of(panels);
  const Index panel_bytes = panels.shape()[-1];
  const Index line_bytes = 4 * limits.panel_width;
  std::vector<std::int8_t> zeros(line_bytes);
  std::vector<BytePanel> all;
  for (Index at = 0; at < panels.info().bytes(); at += panel_bytes) {
    // The last line holds the columns' sums.
    all.push_back({data_of<std::int8_t>(copy) + at, (panel_bytes / line_bytes) - 1, line_bytes,
                   zeros.data()});
  }
  const int short_sum = fastest_short_sum(all, limits.short_sum);
  if (short_sum == 1) return Tensor({{0}, DataType::U8});

  std::vector<std::int32_t> index{short_sum, static_cast<std::int32_t>(all.size()), 0};
  std::vector<ExcessList::Entry> entries;
  for (const BytePanel& panel : all) {
    clip(panel, short_sum, entries);
    index.push_back(static_cast<std::int32_t>(entries.size()));
  }
  const std::array<std::span<const std::byte>, 3> parts{
      std::span(data_of<std::byte>(copy), copy.info().bytes()), std::as_bytes(std::span(index)),
      std::as_bytes(std::span(entries))};
  Tensor result(
      {{std::ssize(parts[0]) + std::ssize(parts[1]) + std::ssize(parts[2])}, DataType::U8});
  std::byte* to = data_of<std::byte>(result);
  for (const auto& part : parts) to = std::ranges::copy(part, to).out;
  return result;
}

ExcessList::ExcessList(const void* list, Index first_panel) {
  const auto* words = static_cast<const std::int32_t*>(list);
  starts_ = words + header_words + first_panel;
  entries_ = reinterpret_cast<const Entry*>(words + header_words + words[1] + 1);
}

void ExcessList::add_to(const micro::GemmStrip<std::int32_t>& strip, Range steps, Range panels,
                        Index panel_width) const {
  const Index rows = strip.strips * strip.extent.rows;
  const Index stride = strip.c.stride;
  for (Index panel = 0; panel < panels.count; ++panel) {
    const std::int32_t* start = starts_ + panels.first + panel;
    for (const Entry entry : std::span(entries_ + start[0], entries_ + start[1])) {
      const Index element = entry.element - (4 * steps.first);
      if (element < 0 || element >= 4 * steps.count) continue;
      const Index segment = strip.segments == 1 ? 0 : element / (4 * strip.depth);
      const Index offset = element - (4 * segment * strip.depth);
      const std::int32_t* const* a = strip.a[segment];
      // Unsigned, so that it wraps.
      auto* sum =
          reinterpret_cast<std::uint32_t*>(strip.c.data + (panel * panel_width) + entry.column);
      for (Index m = 0; m < rows; ++m)
        sum[m * stride] += reinterpret_cast<const std::uint8_t*>(a[m])[offset] * entry.amount;
    }
  }
}

}  // namespace muntin::cpu
