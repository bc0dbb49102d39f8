#include "binding.hpp"

namespace muntin::python {
namespace {

nb::tuple describe_range(const gles::NDRange& range) {
  return nb::make_tuple(range.x, range.y, range.z);
}

nb::tuple describe_adapter(const gles::Adapter& adapter) {
  const gles::Limits& limits = adapter.limits;
  return nb::make_tuple(
      to_text(adapter.renderer), to_text(adapter.vendor), to_text(adapter.version),
      to_string(adapter.target),
      nb::make_tuple(describe_range(limits.work_group_count),
                     describe_range(limits.work_group_size), limits.work_group_invocations,
                     limits.shared_memory_bytes, limits.storage_blocks, limits.storage_block_bytes,
                     limits.storage_alignment));
}

nb::list describe_adapters() {
  nb::list described;
  for (const gles::Adapter& adapter : without_gil(gles::adapters)) {
    described.append(describe_adapter(adapter));
  }
  return described;
}

auto open_context(std::optional<int> adapter, bool tune,
                  const std::optional<std::filesystem::path>& cache_folder,
                  std::optional<std::string_view> target, bool minimum_limits) {
  gles::ContextOptions options{
      .adapter = adapter, .tune = tune, .cache_folder = cache_folder.value_or("")};
  if (target) options.target = gles::parse_target(*target);
  if (minimum_limits) options.limits = gles::Limits();
  return std::make_unique<Owner<gles::Context>>(options);
}

}  // namespace

void bind_gles(nb::module_& module) {
  nb::class_<Owner<gles::Context>>(module, "Context")
      .def("adapter", [](const Owner<gles::Context>& context) {
        return describe_adapter(context->adapter());
      });
  module.def("open_context", &open_context, WithoutGil());
  module.def("adapters", &describe_adapters);
}

}  // namespace muntin::python
