#include "binding.hpp"

namespace muntin::python {
namespace {

nb::tuple describe_plan(const Owner<Session>& session) {
  // It waits for a run on another thread.
  const Plan plan = without_gil([&] { return session->plan(); });
  nb::list steps;
  for (const Plan::Step& step : plan.steps) {
    steps.append(nb::make_tuple(to_text(step.node), to_text(step.operation), to_text(step.kernel),
                                sizes_of(step.output.shape()), to_string(step.device)));
  }
  return nb::make_tuple(steps, plan.arena_bytes);
}

Named<ConstTensorView> named_input(const TensorSpec& spec, const InputArray& array) {
  ConstTensorView view = view_of(array);
  if (spec.type == DataType::BF16 && view.type() == DataType::U16) {
    view = {view.data(), TensorInfo(view.shape(), spec.type).with_strides(view.info().strides())};
  }
  return {spec.name, view};
}

/// `optional` has the positions of the optional inputs whose arrays come after the others.
std::vector<Named<ConstTensorView>> inputs_of(const Model& model,
                                              const std::vector<InputArray>& arrays,
                                              const std::vector<std::size_t>& optional) {
  std::vector<Named<ConstTensorView>> inputs;
  inputs.reserve(arrays.size());
  for (const TensorSpec& spec : model.inputs())
    inputs.push_back(named_input(spec, arrays.at(inputs.size())));
  for (const std::size_t position : optional) {
    inputs.push_back(named_input(model.optional_inputs().at(position), arrays.at(inputs.size())));
  }
  return inputs;
}

nb::list profile(const Owner<Session>& session, const Model& model,
                 const std::vector<InputArray>& arrays, const std::vector<std::size_t>& optional,
                 int runs) {
  const std::vector inputs = inputs_of(model, arrays, optional);
  const Profile found = without_gil([&] { return session->profile(inputs, runs); });
  nb::list nodes;
  for (const Profile::Node& node : found.nodes) {
    nodes.append(nb::make_tuple(to_text(node.name), to_text(node.operation), to_text(node.kernel),
                                to_string(node.device), node.seconds, node.flops, node.bytes,
                                node.roofline_share));
  }
  return nodes;
}

nb::list run(const Owner<Session>& session, const Model& model,
             const std::vector<InputArray>& arrays, const std::vector<std::size_t>& optional) {
  const std::vector inputs = inputs_of(model, arrays, optional);
  const Outputs outputs = without_gil([&] { return session->run(inputs); });
  nb::list results;
  for (const Tensor& output : outputs) results.append(share_with_numpy(output));
  return results;
}

auto open_session(const Model& model, int threads, std::string_view device,
                  std::optional<std::string_view> isa, bool reference,
                  const Owner<gles::Context>* context, bool f16_storage, bool winograd,
                  std::optional<std::uint64_t> seed) {
  SessionOptions options{.threads = threads,
                         .device = parse_device(device),
                         .reference = reference,
                         .f16_storage = f16_storage,
                         .winograd = winograd,
                         .seed = seed};
  if (isa) options.isa = parse_isa(*isa);
  if (context != nullptr) options.context = **context;
  return std::make_unique<Owner<Session>>(model, options);
}

}  // namespace

void bind_session(nb::module_& module) {
  nb::class_<Owner<Session>>(module, "Session")
      .def("threads", [](const Owner<Session>& session) { return session->threads(); })
      .def("isa", [](const Owner<Session>& session) { return to_string(session->isa()); })
      .def("plan", &describe_plan)
      .def("profile", &profile)
      .def(
          "reset", [](const Owner<Session>& session) { session->reset(); }, WithoutGil())
      .def("run", &run);
  module.def("open_session", &open_session, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
}

}  // namespace muntin::python
