#include "muntin/decoder.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "binding.hpp"
#include "gil.hpp"
#include "serving.hpp"

namespace muntin::python {
namespace {

using Tokens = nb::ndarray<const Index, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

auto open_decoder(const Model& model, int threads, std::optional<std::string_view> isa,
                  std::optional<Index> max_length, bool f16_cache, std::string_view precision,
                  nb::handle log) {
  DecoderOptions options{.threads = threads,
                         .precision = parse_precision(precision),
                         .log = log_callback(log),
                         .max_length = max_length,
                         .f16_cache = f16_cache};
  if (isa) options.isa = parse_isa(*isa);
  return without_gil([&] { return std::make_unique<Decoder>(model, options); });
}

OutputArray feed(Decoder& decoder, const Tokens& tokens, std::optional<double> timeout,
                 nb::handle cancel) {
  return share_with_numpy(Stopper(timeout, cancel).run([&](const RunOptions& options) {
    const std::span logits = decoder.feed({tokens.data(), tokens.size()}, options);
    return Tensor::copy_of({logits.data(), Shape{std::ssize(logits)}});
  }));
}

}  // namespace

void bind_decoder(nb::module_& module) {
  nb::class_<Decoder>(module, "Decoder")
      .def("length", [](const Decoder& self) { return self.tokens().size(); })
      .def("tokens",
           [](const Decoder& self) {
             return std::vector(self.tokens().begin(), self.tokens().end());
           })
      .def(
          "set_encoder_output",
          [](Decoder& self, const InputArray& output) { self.set_encoder_output(view_of(output)); })
      .def("feed", &feed, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("rewind", &Decoder::rewind)
      .def("begin",
           [](Decoder& self, const Tokens& tokens, float temperature, float top_p) {
             Stopper().run([&](const RunOptions& options) {
               self.generate({tokens.data(), tokens.size()},
                             {0, {temperature, top_p}, {}, options});
             });
           })
      .def(
          "sample",
          [](Decoder& self, float temperature, float top_p, std::optional<std::uint64_t> seed) {
            return self.sample({temperature, top_p, seed});
          },
          nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def("precision", [](const Decoder& self) { return to_string(self.precision()); })
      .def("plan", [](const Decoder& self) { return describe_plan(self.plan()); });
  module.def("open_decoder", &open_decoder, nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace muntin::python
