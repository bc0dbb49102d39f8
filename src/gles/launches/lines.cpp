#include "gles/launches/lines.hpp"

#include "core/math.hpp"
#include "gles/context_state.hpp"
#include "gles/launches/gemm.hpp"

namespace muntin::gles {
namespace {

/// The most that ES 3.1 guarantees.
constexpr Index group_size = 128;
/// What one invocation of a reduction adds up, before its team or another dispatch takes over.
constexpr Index longest_share = 256;

Index team_size(Index size, Index inner) {
  if (size < 32) return 1;
  return inner > 1 || size < 256 ? 8 : group_size;
}

/// What teams.glsl wants. The launch comes with its steps for one element.
void add_teams(LaunchBuilder& builder, Launch launch, const Operand& src, const Operand& dst,
               Index part_size, float divisor) {
  const Shape& shape = src.shape();
  const Index team = team_size(shape[1], shape[2]);
  const Index parts = ceil_div(shape[1], part_size);
  const Index teams = shape[0] * parts * shape[2];
  const bool along_x = shape[2] == 1;
  launch.bind("dst", dst);
  launch.bind("a", src);
  launch.define("TEAMS_ALONG_X", along_x ? 1 : 0);
  launch.append({teams, shape[1], shape[2], parts, part_size, divisor});
  launch.local_size = along_x ? NDRange{team, group_size / team} : NDRange{group_size / team, team};
  launch.groups = {ceil_div(teams, group_size / team)};
  launch.steps *= ceil_div(std::min(part_size, shape[1]), team);
  builder.emit(std::move(launch));
}

}  // namespace

void add_reduce(LaunchBuilder& builder, Reduction reduction, const Operand& src,
                const Operand& dst) {
  for (Operand rest = src; rest != dst;) {
    Shape shape = rest.shape();
    const Index part_size = team_size(shape[1], shape[2]) * longest_share;
    shape[1] = ceil_div(shape[1], part_size);
    const bool is_last = shape[1] == 1;
    const Operand next = is_last ? dst : builder.scratch({shape, DataType::F32});
    Launch launch{.shader = "reduce", .steps = 1};
    const bool only_adds = reduction == Reduction::Mean && !is_last;
    launch.define("REDUCTION", static_cast<Index>(only_adds ? Reduction::Sum : reduction));
    add_teams(builder, std::move(launch), rest, next, part_size,
              static_cast<float>(src.shape()[1]));
    rest = next;
  }
}

Index longest_softmax(Index inner, const Context& context) {
  // Three passes, and the loop of the store.
  constexpr Index iterations_per_element = 10;
  return team_size(max_elements, inner) *
         (state_of(context).watchdog.loop_limit / iterations_per_element);
}

void add_softmax(LaunchBuilder& builder, bool is_log, const Operand& src, const Operand& dst) {
  Launch launch{.shader = "softmax", .steps = 8};
  launch.define("IS_LOG", is_log ? 1 : 0);
  add_teams(builder, std::move(launch), src, dst, src.shape()[1], 1);
}

void add_resample(LaunchBuilder& builder, const Operand& src, const Operand& table,
                  const Operand& dst) {
  const Shape& shape = dst.shape();
  const Index invocations = shape[0] * shape[1] * ceil_div(shape[2], 4);
  Launch launch{.shader = "resample", .steps = 2 * table.shape()[1]};
  launch.bind("dst", dst, is_vectors(dst));
  launch.bind("a", src, is_vectors(src));
  launch.bind("table", table);
  launch.append({invocations, src.shape()[1], shape[1], shape[2], table.shape()[1]});
  builder.emit_flat(std::move(launch), invocations);
}

void add_pool(LaunchBuilder& builder, ops::Pool::Kind kind, const ops::Geometry& geometry,
              const Operand& src, const Operand& dst) {
  Launch launch{.shader = "pool", .steps = geometry.y().kernel * geometry.x().kernel};
  launch.bind("dst", dst, is_vectors(dst));
  launch.bind("a", src, is_vectors(src));
  launch.define("KIND", static_cast<Index>(kind));
  launch.append({dst.shape()[0], dst.info.strides()[0]});
  append_image(launch, geometry, src.info);
  builder.emit_flat(std::move(launch), dst.shape()[0] * ceil_div(dst.shape()[1], 4));
}

}  // namespace muntin::gles
