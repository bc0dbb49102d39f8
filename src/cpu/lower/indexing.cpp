#include "cpu/kernels/index_kernels.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "ops/gather.hpp"
#include "ops/scatter.hpp"

namespace muntin::cpu {
namespace {

/// The shapes that the kernels see, as `Indexing` has them.
struct IndexingShapes {
  /// For an index of each element. Along the other axes, the data has the list's sizes.
  static IndexingShapes of_elements(const Shape& data, const Shape& list, int axis) {
    const AxisSplit split(list, axis);
    return {{split.outer, data[axis], split.inner},
            {split.outer, split.size, split.inner, 1},
            {split.outer, split.size, split.inner}};
  }

  /// For tuples along the indices' last axis.
  static IndexingShapes of_tuples(const Shape& data, const Shape& indices, int batch_axes) {
    const int end = batch_axes + static_cast<int>(indices[-1]);
    const AxisSplit split(data, batch_axes, end);
    const Index count = AxisSplit(indices, batch_axes, indices.rank() - 1).size;
    return {
        concatenated(concatenated({split.outer}, subshape(data, batch_axes, end)), {split.inner}),
        {split.outer, count, 1, indices[-1]},
        {split.outer, count, split.inner}};
  }

  Shape data;
  Shape indices;
  Shape list;
};

/// The kernels add two axes to those that a tuple names.
bool has_short_tuples(const Site& site) { return site.views.shape(1)[-1] + 2 <= max_rank; }

Lowered add_gather(const Site& site, const Operand& table, const IndexingShapes& shapes) {
  Assembler& assembler = site.assembler;
  const Operand data = assembler.in_place(table).as(shapes.data);
  const Operand indices = site.input(1, Arrangement::Dense).as(shapes.indices);
  const Operand dst = site.destination(Arrangement::Dense);
  const Operand list = dst.as(shapes.list);
  assembler.add(assembler.make<GatherKernel>(Indexing{data.info, indices.info, list.info}),
                {{Slot::Src0, data}, {Slot::Src1, indices}, {Slot::Dst0, list}});
  return {dst};
}

/// The part of the data that an index for each element can name.
Shape reachable_shape(const Site& site, int axis) {
  Shape shape = site.views.shape(1);
  shape[axis] = site.views.shape(0)[axis];
  return shape;
}

}  // namespace

Lowered lower_gather(const ops::Gather& op, const Site& site) {
  const Shape& shape = site.views.shape(0);
  const AxisSplit split(shape, resolve_axis(op.axis, shape.rank()));
  const Index count = site.views.info(1).elements();
  return add_gather(site, site.inputs[0],
                    {{split.outer, split.size, split.inner},
                     {1, count, 1, 1},
                     {split.outer, count, split.inner}});
}

Lowered lower_gather_elements(const ops::GatherElements& op, const Site& site) {
  const int axis = resolve_axis(op.axis, site.outputs[0].rank());
  const Shape shape = reachable_shape(site, axis);
  Operand data = site.inputs[0];
  if (shape != data.shape()) {
    data = site.assembler.uncached(data);
    data = data.view(with_shape(data.info, shape).with_strides(data.info.strides()));
  }
  return add_gather(site, data, IndexingShapes::of_elements(shape, site.views.shape(1), axis));
}

Lowered lower_gather_nd(const ops::GatherNd& op, const Site& site) {
  if (!has_short_tuples(site)) return {};
  return add_gather(
      site, site.inputs[0],
      IndexingShapes::of_tuples(site.views.shape(0), site.views.shape(1), op.batch_axes));
}

Lowered lower_scatter(const ops::Scatter& op, const Site& site) {
  const Shape& shape = site.views.shape(0);
  const int axis = op.axis ? resolve_axis(*op.axis, shape.rank()) : 0;
  const bool has_kernel = op.axis ? reachable_shape(site, axis) == shape : has_short_tuples(site);
  const DataType type = site.outputs[0].type();
  const bool counts =
      op.reduction == ArithmeticOperation::Add && (type == DataType::S32 || type == DataType::S64);
  if (!has_kernel || (op.reduction && !site.is_f32() && !counts)) return {};
  const IndexingShapes shapes = op.axis
                                    ? IndexingShapes::of_elements(shape, site.views.shape(1), axis)
                                    : IndexingShapes::of_tuples(shape, site.views.shape(1), 0);
  Assembler& assembler = site.assembler;
  const Operand indices = site.input(1, Arrangement::Dense).as(shapes.indices);
  const Operand list = site.input(2, Arrangement::Dense).as(shapes.list);
  const Operand dst = site.destination(Arrangement::Dense);
  const Operand data = dst.as(shapes.data);
  assembler.copy(site.inputs[0], dst);
  assembler.add(
      assembler.make<ScatterKernel>(Indexing{data.info, indices.info, list.info}, op.reduction),
      {{Slot::Src0, list}, {Slot::Src1, indices}, {Slot::Dst0, data}});
  return {dst};
}

}  // namespace muntin::cpu
