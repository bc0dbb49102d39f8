#include "muntin/gles/gemm.hpp"

#include "core/gemm_checks.hpp"
#include "gles/kernels/panels.hpp"
#include "gles/kernels/work.hpp"
#include "gles/launches/elements.hpp"
#include "gles/launches/tuner.hpp"

namespace muntin::gles {
namespace {

constexpr std::string_view operator_name = "Gemm";

/// With fewer lines on the other side, an input is read too seldom to repay packing it in a run.
constexpr Index least_reuse = 32;

bool is_same(const Tensor& a, const Tensor& b) {
  return a.info() == b.info() && a.context() == b.context() && a.buffer() == b.buffer() &&
         a.offset() == b.offset();
}

/// [..., lines, K], from a matrix that is that or its transpose.
Tensor as_lines(const Tensor& matrix, bool is_so_already) {
  return is_so_already ? matrix : matrix.view(0, matrix_transposed(matrix.info()));
}

/// An input, before a sequence knows it.
struct Source {
  Tensor tensor;
  Index panel = 0;
};

/// Adds the launches that pack `lines`, and returns the panels.
Source packed(Sequence& sequence, const Tensor& lines, Side side) {
  // Narrow panels give each invocation a stream of its own, and wide ones each work group.
  const Index panel = panel_lines(side, lines.type(), gains_from_panels(sequence.target) ? 1 : 16);
  const Tensor panels(sequence.context, panels_of(lines.info(), -2, panel));
  add_panels(sequence, sequence.operand_of(lines), sequence.operand_of(panels));
  return {panels, panel};
}

}  // namespace

class Gemm::State {
 public:
  /// The launches of a run with this B.
  std::unique_ptr<Sequence> plan(Source right) const {
    auto sequence = std::make_unique<Sequence>(dst.context());
    Source left{a};
    if (gains_from_panels(sequence->target) &&
        std::min(dst.shape()[-2], dst.shape()[-1]) >= least_reuse) {
      left = packed(*sequence, a, Side::A);
      if (right.panel == 0) right = packed(*sequence, right.tensor, Side::B);
    }
    add_gemm_launches(*sequence, {.a = {sequence->operand_of(left.tensor), left.panel},
                                  .b = {sequence->operand_of(right.tensor), right.panel},
                                  .addend = info.beta == 0 ? Operand() : sequence->operand_of(c),
                                  .dst = sequence->operand_of(dst),
                                  .depth = a.shape()[-1],
                                  .alpha = info.alpha,
                                  .beta = info.beta,
                                  .activation = info.activation});
    return sequence;
  }

  /// The inputs as lines. B is empty once it is prepared.
  Tensor a;
  Tensor b;
  Tensor c;
  Tensor dst;
  GemmInfo info;
  std::unique_ptr<Sequence> launches{};
};

Gemm::Gemm() = default;
Gemm::Gemm(Gemm&&) noexcept = default;
Gemm& Gemm::operator=(Gemm&&) noexcept = default;
Gemm::~Gemm() = default;

Status Gemm::validate(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                      const TensorInfo& dst, const GemmInfo& info) {
  return status_of([&] { in_kernel(operator_name, [&] { checked_gemm(a, b, c, dst, info); }); });
}

void Gemm::configure(const Tensor& a, const Tensor& b, const Tensor& c, Tensor& dst,
                     const GemmInfo& info) {
  in_kernel(operator_name, [&] {
    const TensorInfo settled = checked_gemm(a.info(), b.info(), c.info(), dst.info(), info);
    const Context::Scope scope(a.context());
    const bool is_in_place = !c.info().empty() && is_same(c, dst);
    const Tensor result = settled_output(dst, settled, {a, b, is_in_place ? Tensor() : c});
    auto next = std::make_unique<State>(as_lines(a, !info.transpose_a),
                                        as_lines(b, info.transpose_b), c, result, info);
    next->launches = next->plan({next->b});
    state_ = std::move(next);
    dst = result;
  });
}

void Gemm::prepare() {
  State& state = configured(operator_name, state_.get());
  in_kernel(operator_name, [&] {
    const Context::Scope scope(state.dst.context());
    require(!state.b.info().empty(), "B is prepared already");
    Sequence packing(state.dst.context());
    const Source panels = packed(packing, state.b, Side::B);
    packing.enqueue();
    state.launches = state.plan(panels);
    state.b = {};
  });
}

void Gemm::run() {
  const State& state = configured(operator_name, state_.get());
  in_kernel(operator_name, [&] {
    const Context::Scope scope(state.dst.context());
    state.launches->enqueue();
  });
}

}  // namespace muntin::gles
