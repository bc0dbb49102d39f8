#include <cstring>

#include "core/math.hpp"
#include "core/shape_math.hpp"
#include "core/tensor_views.hpp"
#include "gles/context_state.hpp"
#include "gles/storage.hpp"

namespace muntin::gles {
namespace {

/// Shaders read whole words, and a binding is never empty.
constexpr Index granule = 16;

Range new_buffer(const Context& context, Index wanted, Driver::Usage usage) {
  const Index bytes = round_up(std::max<Index>(wanted, 1), granule);
  const Context::Scope scope(context);
  return {state_of(context).driver->create_buffer(bytes, usage), 0, bytes};
}

TensorInfo checked_set(const TensorInfo& info) {
  require(!info.empty(), "a GPU tensor needs a shape and a type");
  return info;
}

/// The elements from a tensor's lowest to its highest, gaps included.
Tensor hull_of(const Tensor& tensor) {
  const Reach reach = reach_of(tensor.info());
  return tensor.view(reach.low, with_shape(tensor.info(), {reach.high - reach.low}));
}

/// A tensor's elements, in a host's copy of its hull.
TensorView within_hull(const TensorView& hull, const TensorInfo& info) {
  return view_of(hull, {-reach_of(info).low, info});
}

}  // namespace

Tensor::Storage::Storage(const Context& context, Index bytes, Driver::Usage usage)
    : context(context), whole(new_buffer(context, bytes, usage)), is_owned_(true) {}

Tensor::Storage::Storage(const Context& context, const Range& whole)
    : context(context), whole(whole) {}

Tensor::Storage::~Storage() {
  if (!is_owned_) return;
  const auto release = [buffer = whole.buffer](Driver& gl) { gl.delete_buffer(buffer); };
  if (whole.bytes == granule) {
    state_of(context).at_next_entry(release);
  } else {
    state_of(context).when_current(release);
  }
}

Range range_of(const Tensor& tensor) {
  const Reach reach = reach_of(tensor.info());
  const Index size = element_size(tensor.type());
  if (reach.low == reach.high) return {tensor.buffer()};
  return {tensor.buffer(), (tensor.offset() + reach.low) * size, (reach.high - reach.low) * size};
}

Range usable_range(const Tensor& tensor, const Context& context) {
  require(tensor.context() == context, "a tensor belongs to another context");
  require(!Storage::of(tensor)->is_mapped, "a tensor's buffer is still mapped");
  return range_of(tensor);
}

bool overlap(const Tensor& a, const Tensor& b) {
  const Range x = range_of(a);
  const Range y = range_of(b);
  return a.context() == b.context() && x.buffer == y.buffer && x.start < y.start + y.bytes &&
         y.start < x.start + x.bytes;
}

void download(std::span<const Tensor> sources, std::span<const TensorView> destinations) {
  // Through a buffer of its own: a driver moves one that is mapped often out of the GPU's memory.
  Index total = 0;
  for (const Tensor& source : sources) total += round_up(source.info().bytes(), granule);
  if (total == 0) return;
  const Context& context = sources[0].context();
  const Context::Scope scope(context);
  Driver& driver = *state_of(context).driver;
  const unsigned readback = state_of(context).readback_buffer(total);
  Index start = 0;
  for (const Tensor& source : sources) {
    const Range from = usable_range(source, context);
    if (from.bytes > 0) driver.copy(from, {readback, start, from.bytes});
    start += round_up(from.bytes, granule);
  }
  ++state_of(context).counters.waits;
  const auto* bytes = static_cast<const std::byte*>(driver.map({readback, 0, total}, false));
  for (const TensorView& destination : destinations) {
    const Index count = destination.info().bytes();
    if (count > 0) std::memcpy(destination.data(), bytes, count);
    bytes += round_up(count, granule);
  }
  driver.unmap(readback);
}

Tensor::Tensor(const Context& context, const TensorInfo& info)
    : Tensor(std::make_shared<Storage>(context, checked_set(info).bytes()), 0, densified(info)) {}

Tensor::Tensor(std::shared_ptr<Storage> storage, Index offset, TensorInfo info)
    : storage_(std::move(storage)), offset_(offset), info_(std::move(info)) {
  const Reach reach = reach_of(checked_set(info_));
  const Index capacity = storage_->whole.bytes / element_size(type());
  require(reach.low == reach.high || (offset >= -reach.low && offset <= capacity - reach.high),
          "{} from element {} on does not lie in a buffer of {} bytes", info_, offset,
          storage_->whole.bytes);
}

Tensor Tensor::copy_of(const Context& context, const ConstTensorView& source) {
  const Context::Scope scope(context);
  const Tensor copy(context, source.info());
  copy.write(source);
  return copy;
}

Tensor Tensor::wrap(const Context& context, unsigned buffer, const TensorInfo& info) {
  const Context::Scope scope(context);
  const std::optional<Index> bytes = state_of(context).driver->buffer_bytes(buffer);
  require(bytes.has_value(), "the context has no buffer {}", buffer);
  require(*bytes > 0 && *bytes % 4 == 0,
          "the buffer {} has {} bytes, which is not a positive multiple of 4", buffer, *bytes);
  return {std::make_shared<Storage>(context, Range{buffer, 0, *bytes}), 0, info};
}

Tensor Tensor::view(Index offset, const TensorInfo& info) const {
  const std::shared_ptr<Storage>& shared = Storage::of(*this);
  require(info.type() == type(), "a view of {} cannot be {}", type(), info.type());
  return {shared, offset_ + std::clamp(offset, -max_elements, max_elements), info};
}

const std::shared_ptr<Storage>& Tensor::Storage::of(const Tensor& tensor) {
  require(tensor.storage_ != nullptr, "the GPU tensor is empty");
  return tensor.storage_;
}

const Context& Tensor::context() const { return Storage::of(*this)->context; }
unsigned Tensor::buffer() const { return Storage::of(*this)->whole.buffer; }

void Tensor::write(const ConstTensorView& source) const {
  const Context::Scope scope(context());
  require(source.shape() == shape() && storage_type(source.type()) == storage_type(type()),
          "{} cannot be written to a GPU tensor of {}", source.info(), info_);
  const Range range = usable_range(*this, context());
  if (range.bytes == 0) return;
  require(source.data() != nullptr, "the source has no memory");
  if (!info_.is_dense()) return copy_elements(source, map());
  Context::State& state = state_of(context());
  state.counters.uploaded_bytes += range.bytes;
  if (source.info().is_dense()) return state.driver->write(range, source.data());
  state.driver->write(range, muntin::Tensor::copy_of(source).data());
}

muntin::Tensor Tensor::read() const {
  const Tensor hull = hull_of(*this);
  const muntin::Tensor copy(info_.is_dense() ? info_ : hull.info());
  download({&hull, 1}, {static_cast<const TensorView*>(&copy), 1});
  return info_.is_dense() ? copy : muntin::Tensor::copy_of(within_hull(copy, info_));
}

muntin::Tensor Tensor::map() const {
  const Context::Scope scope(context());
  const Range range = usable_range(*this, context());
  if (range.bytes == 0) return {nullptr, info_};
  ++state_of(context()).counters.waits;
  void* hull = state_of(context()).driver->map(range, true);
  storage_->is_mapped = true;
  const auto unmap = [storage = storage_](void* /*memory*/) {
    // The storage's own deletion waits in line behind this.
    state_of(storage->context)
        .when_current([weak = std::weak_ptr(storage), buffer = storage->whole.buffer](Driver& gl) {
          if (const auto mapped = weak.lock()) mapped->is_mapped = false;
          gl.unmap(buffer);
        });
  };
  return {std::shared_ptr<void>(within_hull({hull, info_}, info_).data(), unmap), info_};
}

}  // namespace muntin::gles
