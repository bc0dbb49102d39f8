#include "cases.hpp"

#include <algorithm>
#include <array>

namespace muntin::bench {
namespace {

constexpr Index kib = 1024;
constexpr Index mib = 1024 * kib;

/// Footprints, of all of a problem's tensors together, that suit L1, L2, L3 and DRAM on most CPUs.
constexpr std::array memory_levels{16 * kib, 256 * kib, 8 * mib, 256 * mib};
/// Closest where a second thread begins to pay.
constexpr std::array sweep{4 * kib,   16 * kib, 32 * kib, 64 * kib, 128 * kib, 256 * kib,
                           512 * kib, 1 * mib,  2 * mib,  4 * mib,  16 * mib,  64 * mib};

constexpr auto products = std::to_array<GemmCase>({
    {1024, 1024, 1024},
    {3136, 64, 576},
    {196, 1024, 256},
    {49, 2048, 512},
    {128, 1536, 384},
    {1, 1000, 2048},
});

/// The second operand of an addition.
struct Addend {
  const char* title;
  bool has_rows;
  bool has_columns;
};

constexpr Addend same_shape{"same shape", true, true};
constexpr auto broadcasts = std::to_array<Addend>({
    {"a row", false, true},
    {"a column", true, false},
    {"a scalar", false, false},
});

std::string size_title(Index bytes) {
  return bytes < mib ? std::to_string(bytes / kib) + " KiB" : std::to_string(bytes / mib) + " MiB";
}

Case softmax_case(Index rows, Index columns) {
  return {"softmax", to_string(Shape{rows, columns}), Operation::Softmax,
          [=] { return softmax_problem(rows, columns); }};
}

Case add_case(const char* group, DataType type, const Addend& addend, Index footprint) {
  constexpr Index columns = 256;
  const int matrices = addend.has_rows && addend.has_columns ? 3 : 2;
  const Index rows = std::max<Index>(1, footprint / (matrices * columns * element_size(type)));
  const Shape a{rows, columns};
  const Shape b{addend.has_rows ? rows : 1, addend.has_columns ? columns : 1};
  return {group,
          std::string(to_string(type)) + " Add, " + addend.title + ", " + size_title(footprint),
          Operation::Add, [=] { return add_problem(type, a, b); }};
}

Case row_sums_case(const char* group, Index columns, Index footprint) {
  return {group, "Sums of rows of " + std::to_string(columns) + ", " + size_title(footprint),
          Operation::RowSums, [=] { return row_sums_problem(footprint / columns, columns); }};
}

}  // namespace

std::vector<Case> all_cases() {
  std::vector<Case> cases{softmax_case(1536, 128), softmax_case(128, 32000)};

  const auto add_at_each_level = [&](DataType type, const Addend& addend) {
    for (const Index bytes : memory_levels)
      cases.push_back(add_case("arithmetic", type, addend, bytes));
  };
  add_at_each_level(DataType::F32, same_shape);
  for (const Addend& addend : broadcasts) add_at_each_level(DataType::F32, addend);
  for (const DataType type : {DataType::F16, DataType::S32, DataType::S16, DataType::QASYMM8}) {
    add_at_each_level(type, same_shape);
  }

  for (const Index columns : {256, 2048}) {
    for (const Index bytes : memory_levels) cases.push_back(row_sums_case("sums", columns, bytes));
  }

  for (const Index bytes : sweep)
    cases.push_back(add_case("threads", DataType::F32, same_shape, bytes));
  for (const Index bytes : sweep) cases.push_back(row_sums_case("threads", 256, bytes));

  for (const GemmCase& product : products) {
    const std::string title = to_string(Shape{product.m, product.n, product.k});
    cases.push_back({"gemm", title, Operation::Gemm, [=] { return gemm_problem(product); }});
    cases.push_back({"lowp", title, Operation::Lowp, [=] { return lowp_problem(product); }});
  }
  return cases;
}

}  // namespace muntin::bench
