#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include "binding.hpp"
#include "feeds.hpp"
#include "serving.hpp"

namespace muntin::python {
namespace {

/// A session, with what Python calls its inputs and outputs.
struct NamedSession {
  NamedSession(const Model& shared, const SessionOptions& options)
      : model(shared), session(shared, options) {}

  Model model;
  Owner<Session> session;
  std::vector<Feeds::Key> inputs;
  std::vector<nb::str> outputs;
};

nb::list profile(const NamedSession& self, nb::handle inputs, nb::handle convert, int runs) {
  const Feeds feeds(self.model, self.inputs, inputs, convert);
  const Profile found = without_gil([&] { return self.session->profile(feeds.views(), runs); });
  nb::list nodes;
  for (const Profile::Node& node : found.nodes) {
    nodes.append(nb::make_tuple(to_text(node.name), to_text(node.operation), to_text(node.kernel),
                                to_string(node.device), node.seconds, node.flops, node.bytes,
                                node.roofline_share));
  }
  return nodes;
}

nb::dict run(const NamedSession& self, nb::handle inputs, nb::handle convert,
             std::optional<double> timeout, nb::handle cancel) {
  const Feeds feeds(self.model, self.inputs, inputs, convert);
  const Outputs outputs = Stopper(timeout, cancel).run([&](const RunOptions& options) {
    return self.session->run(feeds.views(), options);
  });
  nb::dict results;
  for (std::size_t i = 0; i < outputs.size(); ++i)
    results[self.outputs.at(i)] = share_with_numpy(outputs[i]);
  return results;
}

auto open_session(const Model& model, int threads, std::string_view device,
                  std::optional<std::string_view> isa, bool reference,
                  const Owner<gles::Context>* context, bool f16_storage, bool winograd,
                  std::optional<std::uint64_t> seed, std::string_view precision, bool concurrent,
                  nb::handle log) {
  SessionOptions options{.threads = threads,
                         .device = parse_device(device),
                         .reference = reference,
                         .f16_storage = f16_storage,
                         .winograd = winograd,
                         .seed = seed,
                         .precision = parse_precision(precision),
                         .concurrent = concurrent,
                         .log = log_callback(log)};
  if (isa) options.isa = parse_isa(*isa);
  if (context != nullptr) options.context = **context;
  return without_gil([&] { return std::make_unique<NamedSession>(model, options); });
}

}  // namespace

nb::tuple describe_plan(const Plan& plan) {
  nb::list steps;
  for (const Plan::Step& step : plan.steps) {
    steps.append(nb::make_tuple(to_text(step.node), to_text(step.operation), to_text(step.kernel),
                                sizes_of(step.output.shape()), to_string(step.device)));
  }
  return nb::make_tuple(steps, plan.arena_bytes);
}

void bind_session(nb::module_& module) {
  nb::class_<NamedSession>(module, "Session")
      .def_rw("inputs", &NamedSession::inputs)
      .def_rw("outputs", &NamedSession::outputs)
      .def("threads", [](const NamedSession& self) { return self.session->threads(); })
      .def("isa", [](const NamedSession& self) { return to_string(self.session->isa()); })
      .def("precision",
           [](const NamedSession& self) { return to_string(self.session->precision()); })
      .def("plan",
           [](const NamedSession& self) {
             // It waits for a run on another thread.
             return describe_plan(without_gil([&] { return self.session->plan(); }));
           })
      .def("profile", &profile, nb::arg().none(), nb::arg(), nb::arg())
      .def(
          "reset", [](const NamedSession& self) { self.session->reset(); }, WithoutGil())
      .def(
          "release_memory", [](const NamedSession& self) { self.session->release_memory(); },
          WithoutGil())
      .def("run", &run, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("open_session", &open_session, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg().none());
}

}  // namespace muntin::python
