#include "binding.hpp"

namespace muntin::python {
namespace {

using OptionalPath = std::optional<std::filesystem::path>;

nb::bytes to_bytes(std::span<const std::byte> bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

std::span<const std::byte> span_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

nb::tuple to_texts(const std::vector<std::string>& names) {
  nb::list texts;
  for (const std::string& name : names) texts.append(to_text(name));
  return nb::tuple(texts);
}

nb::list describe_specs(const std::vector<TensorSpec>& specs) {
  nb::list described;
  for (const TensorSpec& spec : specs) {
    const Quantization& quantization = spec.quantization;
    const std::vector scales(quantization.scales().begin(), quantization.scales().end());
    described.append(nb::make_tuple(
        to_text(spec.name), spec.shape ? std::optional(sizes_of(*spec.shape)) : std::nullopt,
        to_texts(spec.size_names), numpy_name(spec.type), scales, quantization.zero_point(),
        quantization.is_per_channel() ? std::optional(quantization.axis()) : std::nullopt));
  }
  return described;
}

nb::list describe_nodes(const Model& model) {
  nb::list described;
  for (const auto& [name, operation, inputs, outputs] : model.summary().nodes) {
    described.append(
        nb::make_tuple(to_text(name), to_text(operation), to_texts(inputs), to_texts(outputs)));
  }
  return described;
}

nb::dict to_texts(const std::map<std::string, std::string>& entries) {
  nb::dict described;
  for (const auto& [key, value] : entries) described[to_text(key)] = to_text(value);
  return described;
}

/// The names are bytes, since they must match the model's exactly.
nb::dict copy_data_files(const Model& model) {
  nb::dict files;
  for (const auto& [name, bytes] : model.data_files()) {
    files[nb::bytes(name.data(), name.size())] = to_bytes(bytes);
  }
  return files;
}

/// `source` is a file's bytes or its path.
Model load(nb::handle source, bool copy, const OptionalPath& data_folder,
           const nb::dict& data_files, const std::vector<std::string>& outputs,
           std::optional<Index> memory_limit, const std::string& signature,
           const OptionalPath& cache_folder) {
  LoadOptions options{.copy = copy,
                      .data_folder = data_folder.value_or(""),
                      .outputs = outputs,
                      .memory_limit = memory_limit,
                      .signature = signature,
                      .cache_folder = cache_folder.value_or("")};
  for (const auto& [key, contents] : data_files) {
    const auto name = nb::cast<nb::bytes>(key);
    options.data_files.emplace(std::string(name.c_str(), name.size()),
                               span_of(nb::cast<nb::bytes>(contents)));
  }
  const auto load_from = [&](const auto& place) {
    return without_gil([&] { return Model::load(place, options); });
  };
  if (nb::isinstance<nb::bytes>(source)) return load_from(span_of(nb::borrow<nb::bytes>(source)));
  return load_from(nb::cast<std::filesystem::path>(source));
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("inputs", [](const Model& model) { return describe_specs(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe_specs(model.outputs()); })
      .def("optional_inputs",
           [](const Model& model) { return describe_specs(model.optional_inputs()); })
      .def("signatures", [](const Model& model) { return to_texts(model.summary().signatures); })
      .def("nodes", &describe_nodes)
      .def("metadata", [](const Model& model) { return to_texts(model.summary().metadata); })
      .def("header", [](const Model& model) { return to_texts(model.summary().header); })
      .def("contents", [](const Model& model) { return to_bytes(model.bytes()); })
      .def("data_files", &copy_data_files);
  module.def("load", &load);
}

}  // namespace muntin::python
