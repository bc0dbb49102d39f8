#include "cpu/kernels/map_kernel.hpp"

#include "core/loop_nest.hpp"
#include "cpu/kernels/range.hpp"

namespace muntin::cpu {
namespace {

/// All blocks of the widest type fit L1 together.
constexpr Index map_block = 1024;
constexpr Index map_block_bytes = map_block * sizeof(std::uint64_t);

}  // namespace

/// Gives blocks of one source as lists.
class MapKernel::Source {
 public:
  Source() = default;
  Source(const ConstTensorView& tensor, micro::Copy copy, Index row_stride, Index column_stride,
         std::byte* scratch)
      : data_(data_of<std::byte>(tensor)),
        size_(element_size(tensor.type())),
        copy_(copy),
        row_stride_(row_stride),
        column_stride_(column_stride),
        scratch_(scratch) {}

  const void* list(Index offset, Range rows, Range columns) {
    if (data_ == nullptr) return nullptr;
    const std::byte* first =
        data_ + ((offset + (rows.first * row_stride_) + (columns.first * column_stride_)) * size_);
    if (column_stride_ == 1 && (rows.count == 1 || row_stride_ == columns.count)) return first;
    // A scalar, or a row that is repeated, is spread out only once.
    if (first != held_ || rows.count > extent_.rows || columns.count != extent_.columns) {
      held_ = first;
      extent_ = {rows.count, columns.count};
      copy_({first, row_stride_, column_stride_}, {scratch_, columns.count}, extent_);
    }
    return scratch_;
  }

 private:
  const std::byte* data_ = nullptr;
  Index size_ = 0;
  micro::Copy copy_ = nullptr;
  Index row_stride_ = 0;
  Index column_stride_ = 0;
  std::byte* scratch_ = nullptr;
  /// The block that the scratch holds.
  const std::byte* held_ = nullptr;
  micro::Extent extent_;
};

MapKernel::MapKernel(Isa isa, const Function& function, std::span<const TensorInfo> sources,
                     const TensorInfo& dst)
    : map_(function.map) {
  strides_.fill(Strides::filled(dst.rank(), 0));
  strides_.back() = dst.strides();
  std::vector<Expectation> tensors{{Slot::Dst0, dst}};
  double bytes = 2.0 * element_size(dst.type());
  for (int i = 0; i < std::ssize(sources); ++i) {
    const DataType type = sources[i].type();
    copies_[i] = micro::select(micro::copy_table(), isa, micro::word_type(type)).function;
    strides_[i] = broadcast_strides(sources[i], dst.shape());
    tensors.push_back({src_slot(i), sources[i]});
    bytes += element_size(type);
  }
  set_up({.name = text("MapKernel/{}", function.name),
          .window = Window(dst.shape()),
          .cycles = function.cycles + (bytes / 32),
          .scratch_bytes = std::ssize(sources) * map_block_bytes,
          .tensors = std::move(tensors)});
}

void MapKernel::execute(const TensorPack& tensors, const Window& window,
                        const ThreadInfo& info) const {
  LoopNest<most_sources + 1> loops(window, strides_);
  // In a window that is one element wide, not even dst is contiguous.
  const bool has_columns = loops[0].strides.back() == 1;
  const auto across = has_columns ? loops[0] : decltype(loops)::Loop();
  const auto down = loops[has_columns ? 1 : 0];
  std::array<Source, most_sources> sources;
  for (std::size_t i = 0; i < most_sources && copies_[i] != nullptr; ++i) {
    sources[i] = {*tensors.get_const_tensor(src_slot(static_cast<int>(i))), copies_[i],
                  down.strides[i], across.strides[i],
                  scratch<std::byte>(tensors, info) + (i * map_block_bytes)};
  }
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const Index size = element_size(dst.type());
  const Index pitch = down.strides.back();
  const Index together = pitch == across.count ? std::max<Index>(map_block / pitch, 1) : 1;
  loops.for_each(has_columns ? 2 : 1, [&](const auto& at) {
    for_each_piece({0, down.count}, together, [&](Range rows) {
      for_each_piece({0, across.count}, map_block, [&](Range columns) {
        const auto list = [&](std::size_t i) { return sources[i].list(at[i], rows, columns); };
        const Index first = at.back() + (rows.first * pitch) + columns.first;
        map_({list(0), list(1), list(2)}, data_of<std::byte>(dst) + (first * size),
             rows.count * columns.count);
      });
    });
  });
}

}  // namespace muntin::cpu
