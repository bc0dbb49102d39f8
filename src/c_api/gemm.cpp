#include "muntin/cpu/gemm.hpp"

#include <variant>

#include "c_api/boundary.hpp"
#include "core/overlap.hpp"
#include "core/tensor_views.hpp"
#include "muntin/cpu/block_gemm.hpp"
#include "muntin/cpu/gemm_lowp.hpp"
#include "muntin/scheduler.hpp"

using namespace muntin::c_api;

struct muntin_gemm : Handle<Kind::Gemm> {
  std::unique_ptr<muntin::ThreadPool> pool;
  muntin::TensorInfo a;
  /// Empty if there is none.
  muntin::TensorInfo c;
  muntin::TensorInfo dst;
  std::variant<muntin::cpu::Gemm, muntin::cpu::GemmLowp, muntin::cpu::BlockGemm> product{};
};

namespace muntin::c_api {
namespace {

bool has_quantization(const muntin_gemm_options& options) {
  return options.a_scale != 0 || options.b_scale != 0 || options.dst_scale != 0 ||
         options.a_zero_point != 0 || options.b_zero_point != 0 || options.dst_zero_point != 0;
}

/// It has data, since that is read now.
ConstTensorView constant_of(const muntin_tensor* tensor, std::string_view role) {
  TensorView view = view_of(given(tensor, role));
  require(view.data() != nullptr || view.info().elements() == 0, "{} must have data", role);
  return view;
}

/// Any other type than a byte stays as it is.
TensorInfo quantized(const TensorInfo& info, float scale, std::int32_t zero_point) {
  if (info.type() != DataType::U8 && info.type() != DataType::S8) return info;
  return {info.shape(),
          info.type() == DataType::U8 ? DataType::QASYMM8 : DataType::QASYMM8_SIGNED,
          {unless_zero(scale).value_or(1), zero_point}};
}

void set_up_floats(muntin_gemm& gemm, const ConstTensorView& b,
                   const muntin_gemm_options& options) {
  require(!has_quantization(options) && options.b_scales == nullptr,
          "a GEMM of floats takes no scales or zero points");
  auto& product = gemm.product.emplace<cpu::Gemm>();
  product.configure(gemm.a, b.info(), gemm.c, gemm.dst,
                    {.transpose_b = options.transpose_b != 0,
                     .activation = parse_activation(text_or_empty(options.activation)),
                     .isa = isa_named(options.isa),
                     .precision = precision_named(options.precision)});
  product.prepare(b, *gemm.pool);
}

void set_up_bytes(muntin_gemm& gemm, const ConstTensorView& b, const muntin_gemm_options& options) {
  require(options.activation == nullptr && options.precision == nullptr,
          "a GEMM of integers takes no activation or precision");
  require(
      gemm.dst.type() != DataType::S32 || (options.dst_scale == 0 && options.dst_zero_point == 0),
      "a dst of S32 takes no scale or zero point");
  gemm.a = quantized(gemm.a, options.a_scale, options.a_zero_point);
  gemm.dst = quantized(gemm.dst, options.dst_scale, options.dst_zero_point);
  TensorInfo weights = quantized(b.info(), options.b_scale, options.b_zero_point);
  if (options.b_scales != nullptr) {
    require(b.type() == DataType::S8 && options.b_scale == 0 && options.b_zero_point == 0,
            "with a scale for each column, B is S8 and has no other scale or zero point");
    const ConstTensorView list = constant_of(options.b_scales, "b_scales");
    const std::span scales = list.values<float>();
    weights = {b.shape(), DataType::QSYMM8_PER_CHANNEL,
               Quantization::per_channel({scales.begin(), scales.end()},
                                         options.transpose_b != 0 ? -2 : -1)};
  }
  auto& product = gemm.product.emplace<cpu::GemmLowp>();
  product.configure(gemm.a, weights, gemm.c, gemm.dst,
                    {.transpose_b = options.transpose_b != 0, .isa = isa_named(options.isa)});
  product.prepare({b.data(), weights}, *gemm.pool);
}

void set_up_blocks(muntin_gemm& gemm, const ConstTensorView& b,
                   const muntin_gemm_options& options) {
  require(!has_quantization(options),
          "block-quantized weights take only b_scales and block_zero_points");
  cpu::BlockWeights<ConstTensorView> weights{b, constant_of(options.b_scales, "b_scales")};
  if (options.block_zero_points != nullptr)
    weights.zero_points = constant_of(options.block_zero_points, "block_zero_points");
  auto& product = gemm.product.emplace<cpu::BlockGemm>();
  product.configure(gemm.a, {b.info(), weights.scales.info(), weights.zero_points.info()}, gemm.c,
                    gemm.dst,
                    {.bits = options.block_bits,
                     .block_size = options.block_size,
                     .may_quantize_a = precision_named(options.precision) == Precision::Int8,
                     .activation = parse_activation(text_or_empty(options.activation)),
                     .isa = isa_named(options.isa)});
  product.prepare(weights, *gemm.pool);
}

void check_place(const ConstTensorView& src, const ConstTensorView& dst) {
  require(is_aligned(src) && is_aligned(dst), "A, C and dst must be aligned to their elements");
  require(!overlap(src, dst), "dst shares memory with A or C");
}

}  // namespace
}  // namespace muntin::c_api

muntin_status muntin_gemm_create(const muntin_tensor* a, const muntin_tensor* b,
                                 const muntin_tensor* c, const muntin_tensor* dst,
                                 const muntin_gemm_options* options, muntin_gemm** gemm) {
  return create(gemm, [&] {
    const muntin_gemm_options own = read_options(options);
    muntin_gemm made{{},
                     std::make_unique<muntin::ThreadPool>(own.threads),
                     info_of(given(a, "A")),
                     c != nullptr ? info_of(*c) : muntin::TensorInfo(),
                     info_of(given(dst, "dst"))};
    const bool has_blocks =
        own.block_bits != 0 || own.block_size != 0 || own.block_zero_points != nullptr;
    const auto set_up =
        has_blocks ? set_up_blocks : (is_float(made.a.type()) ? set_up_floats : set_up_bytes);
    set_up(made, constant_of(b, "B"), own);
    return made;
  });
}

void muntin_gemm_destroy(muntin_gemm* gemm) { destroy(gemm); }

muntin_status muntin_gemm_run(muntin_gemm* gemm, const void* a, const void* c, void* dst) {
  using muntin::Slot;
  return guarded([&] {
    muntin_gemm& own = opened(gemm, "the GEMM");
    muntin::require(c == nullptr || !own.c.empty(), "the GEMM was created with no C");
    check_place({a, own.a}, {dst, own.dst});
    if (c != nullptr) check_place({c, own.c}, {dst, own.dst});
    muntin::TensorPack tensors{{Slot::Src0, muntin::ConstTensorView(a, own.a)},
                               {Slot::Dst0, muntin::TensorView(dst, own.dst)}};
    if (!own.c.empty()) tensors.set({Slot::Src2, muntin::ConstTensorView(c, own.c)});
    std::visit([&](auto& product) { product.run(tensors, *own.pool); }, own.product);
  });
}
