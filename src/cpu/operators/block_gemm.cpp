#include "muntin/cpu/block_gemm.hpp"

#include <array>
#include <mutex>

#include "core/gemm_checks.hpp"
#include "core/kernel_checks.hpp"
#include "cpu/blocks/block_gemm_kernel.hpp"
#include "platform/isa.hpp"
#include "platform/tensor_checks.hpp"

namespace muntin::cpu {
namespace {

using ops::BlockMatMul;

constexpr std::string_view block_gemm_name = "BlockGemm";
constexpr std::array weight_inputs{BlockMatMul::values, BlockMatMul::weights,
                                   BlockMatMul::zero_points};

}  // namespace

/// A checked configuration, in the terms of the engine's operator.
struct BlockSetup {
  BlockSetup(const TensorInfo& a, const BlockWeights<TensorInfo>& b, const TensorInfo& bias,
             const TensorInfo& given_dst, const BlockGemmInfo& info)
      : op({info.bits, info.block_size}, info.may_quantize_a),
        isa(info.isa ? usable_isa(*info.isa) : default_isa()),
        inputs{a, b.scales, bias, {}, b.values, b.zero_points} {
    op.activation = info.activation;
    check_activation(info.activation);
    check_tensor("a", a, {DataType::F32});
    check_tensor("the values", b.values, {DataType::U8});
    check_tensor("the scales", b.scales, {DataType::F32});
    require(a.rank() == 2, "a must be a matrix, not {}", a);
    std::vector<ConstTensorView> views;
    for (const TensorInfo& input : inputs) {
      require(views.empty() || input.empty() || input.is_dense(),
              "the weights and the bias must be dense, not {}", input);
      views.emplace_back(nullptr, input);
    }
    dst = settle_output("dst", given_dst, op.infer(views)[0]);
    require(b.values.elements() > 0, "K and N cannot be 0");
  }

  PackWordsKernel packer(int input) const {
    return {isa, inputs[input],
            BlockGemmKernel::layout_of(op.format, input, inputs[0].shape()[1], dst.shape()[1])};
  }

  std::vector<TensorInfo> packed_inputs() const {
    std::vector<TensorInfo> packed = inputs;
    for (const int input : weight_inputs) {
      if (!packed[input].empty()) packed[input] = packer(input).packed_info();
    }
    return packed;
  }

  bool has_weights_of(const BlockSetup& other) const {
    return op.format.bits == other.op.format.bits &&
           op.format.block_size == other.op.format.block_size &&
           std::ranges::all_of(weight_inputs,
                               [&](int input) { return inputs[input] == other.inputs[input]; });
  }

  BlockMatMul op;
  Isa isa;
  std::vector<TensorInfo> inputs;
  TensorInfo dst;
};

class BlockGemm::State {
 public:
  State(const BlockSetup& setup, const State* earlier)
      : setup_(setup), kernel_(setup.isa, setup.op, setup.packed_inputs(), setup.dst) {
    if (earlier != nullptr && setup.has_weights_of(earlier->setup_)) packed_ = earlier->packed_;
  }

  void prepare(const BlockWeights<ConstTensorView>& b, Scheduler& scheduler) {
    const std::scoped_lock lock(mutex_);
    const std::array views{b.values, b.scales, b.zero_points};
    std::array<Tensor, 3> packed;
    for (std::size_t i = 0; i < views.size(); ++i) {
      const TensorInfo& expected = setup_.inputs[weight_inputs[i]];
      require(views[i].info() == expected && !lacks_memory(views[i]),
              "{}: a part of the weights is {}, but {} was configured", block_gemm_name,
              views[i].info(), expected);
      if (expected.empty()) continue;
      const PackWordsKernel packer = setup_.packer(weight_inputs[i]);
      packed[i] = Tensor(packer.packed_info());
      scheduler.schedule_op(packer, {{Slot::Src0, views[i]}, {Slot::Dst0, packed[i]}});
    }
    packed_ = packed;
  }

  void run(const TensorPack& tensors, Scheduler& scheduler) {
    const std::scoped_lock lock(mutex_);
    require(packed_.has_value(), "{}: no weights were prepared", block_gemm_name);
    for (const Slot slot : {Slot::Src0, bias_slot}) {
      check_slot(block_gemm_name, tensors, slot,
                 setup_.inputs[slot == bias_slot ? BlockMatMul::bias : 0]);
      if (const ConstTensorView* tensor = tensors.get_const_tensor(slot))
        pack_.set({slot, *tensor});
    }
    check_slot(block_gemm_name, tensors, Slot::Dst0, setup_.dst);
    pack_.set({Slot::Dst0, *tensors.get_tensor(Slot::Dst0)});
    for (std::size_t i = 0; i < weight_inputs.size(); ++i) {
      if (!(*packed_)[i].info().empty()) pack_.set({src_slot(weight_inputs[i]), (*packed_)[i]});
    }
    const Index bytes = kernel_.scratch_bytes() * scheduler.thread_count();
    if (scratch_.info().bytes() < bytes) scratch_ = Tensor(TensorInfo({bytes}, DataType::U8));
    pack_.set({EngineKernel::scratch_slot, scratch_});
    scheduler.schedule_op(kernel_, pack_);
  }

 private:
  BlockSetup setup_;
  BlockGemmKernel kernel_;
  std::mutex mutex_;
  /// In the order of `weight_inputs`.
  std::optional<std::array<Tensor, 3>> packed_;
  Tensor scratch_;
  TensorPack pack_;
};

BlockGemm::BlockGemm() = default;
BlockGemm::BlockGemm(BlockGemm&&) noexcept = default;
BlockGemm& BlockGemm::operator=(BlockGemm&&) noexcept = default;
BlockGemm::~BlockGemm() = default;

Status BlockGemm::validate(const TensorInfo& a, const BlockWeights<TensorInfo>& b,
                           const TensorInfo& bias, const TensorInfo& dst,
                           const BlockGemmInfo& info) {
  return status_of(
      [&] { in_kernel(block_gemm_name, [&] { return BlockSetup(a, b, bias, dst, info); }); });
}

void BlockGemm::configure(const TensorInfo& a, const BlockWeights<TensorInfo>& b,
                          const TensorInfo& bias, TensorInfo& dst, const BlockGemmInfo& info) {
  const auto setup = in_kernel(block_gemm_name, [&] { return BlockSetup(a, b, bias, dst, info); });
  state_ = std::make_unique<State>(setup, state_.get());
  dst = setup.dst;
}

void BlockGemm::prepare(const BlockWeights<ConstTensorView>& b, Scheduler& scheduler) {
  configured(block_gemm_name, state_.get()).prepare(b, scheduler);
}

void BlockGemm::run(const TensorPack& tensors, Scheduler& scheduler) {
  configured(block_gemm_name, state_.get()).run(tensors, scheduler);
}

}  // namespace muntin::cpu
