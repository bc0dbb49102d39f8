#include "c_api/boundary.hpp"
#include "core/paths.hpp"

namespace muntin::c_api {
namespace {

LoadOptions load_options(const muntin_load_options* options) {
  const muntin_load_options own = read_options(options);
  return {.copy = own.copy != 0,
          .data_folder = path_from_utf8(text_or_empty(own.data_folder)),
          .memory_limit = unless_zero<Index>(own.memory_limit),
          .signature = std::string(text_or_empty(own.signature)),
          .cache_folder = path_from_utf8(text_or_empty(own.cache_folder)),
          .borrow = own.borrow != 0};
}

void write_spec(const std::vector<TensorSpec>& specs, std::size_t index, muntin_spec* place) {
  check_size(given(place, "the spec").size, sizeof(muntin_spec), "the spec");
  require(index < specs.size(), "there is no number {} among {}", index, specs.size());
  const TensorSpec& spec = specs[index];
  const std::size_t size = place->size;
  std::memset(place, 0, size);
  *place = {size, describe(spec.name.c_str(), nullptr, spec.type, spec.shape),
            spec.quantization.scale(), spec.quantization.zero_point()};
}

}  // namespace
}  // namespace muntin::c_api

using namespace muntin::c_api;

muntin_status muntin_model_load(const char* path, const muntin_load_options* options,
                                muntin_model** model) {
  return create(model, [&]() -> muntin_model {
    return {{},
            muntin::Model::load(muntin::path_from_utf8(&given(path, "the path")),
                                load_options(options))};
  });
}

muntin_status muntin_model_load_bytes(const void* bytes, size_t count,
                                      const muntin_load_options* options, muntin_model** model) {
  return create(model, [&]() -> muntin_model {
    return {
        {},
        muntin::Model::load(given_list(static_cast<const std::byte*>(bytes), count, "the bytes"),
                            load_options(options))};
  });
}

void muntin_model_destroy(muntin_model* model) { destroy(model); }

muntin_status muntin_model_counts(const muntin_model* model, size_t* inputs, size_t* outputs) {
  return guarded([&] {
    const muntin::Model& own = opened(model, "the model").model;
    given(outputs, "the count of outputs");
    given(inputs, "the count of inputs") = own.inputs().size();
    *outputs = own.outputs().size();
  });
}

muntin_status muntin_model_input(const muntin_model* model, size_t index, muntin_spec* spec) {
  return guarded([&] { write_spec(opened(model, "the model").model.inputs(), index, spec); });
}

muntin_status muntin_model_output(const muntin_model* model, size_t index, muntin_spec* spec) {
  return guarded([&] { write_spec(opened(model, "the model").model.outputs(), index, spec); });
}
