#include "muntin/session.hpp"

#include "c_api/boundary.hpp"

using namespace muntin::c_api;

struct muntin_session : Handle<Kind::Session> {
  muntin::Session session;
  /// Those of its outputs, for results that outlive it.
  std::shared_ptr<const std::vector<muntin::TensorSpec>> specs;
};

struct muntin_outputs : Handle<Kind::Outputs> {
  muntin::Outputs tensors;
  std::shared_ptr<const std::vector<muntin::TensorSpec>> specs;
};

namespace muntin::c_api {
namespace {

/// `convert` of each tensor, under its own name or that of the spec at its position.
template <class T, class Convert>
std::vector<Named<T>> named(const muntin_tensor* first, std::size_t count,
                            const std::vector<TensorSpec>& specs, std::string_view role,
                            const Convert& convert) {
  std::vector<Named<T>> all;
  for (const muntin_tensor& tensor : given_list(first, count, role)) {
    require(tensor.name != nullptr || all.size() < specs.size(), "{} are {}, but the model has {}",
            role, count, specs.size());
    all.push_back({tensor.name != nullptr ? std::string_view(tensor.name) : specs[all.size()].name,
                   convert(tensor)});
  }
  return all;
}

auto inputs_for(const Session& session, const muntin_tensor* first, std::size_t count) {
  return named<ConstTensorView>(first, count, session.inputs(), "the inputs", view_of);
}

}  // namespace
}  // namespace muntin::c_api

muntin_status muntin_session_create(const muntin_model* model,
                                    const muntin_session_options* options,
                                    muntin_session** session) {
  return create(session, [&]() -> muntin_session {
    const muntin::Model& loaded = opened(model, "the model").model;
    const muntin_session_options own = read_options(options);
    const muntin::SessionOptions chosen{
        .threads = own.threads,
        .device = own.device != nullptr ? muntin::parse_device(own.device) : muntin::Device::Cpu,
        .isa = isa_named(own.isa),
        .seed = seed_at(own.seed),
        .precision = precision_named(own.precision),
        .concurrent = own.concurrent != 0};
    return {{},
            muntin::Session(loaded, chosen),
            std::make_shared<std::vector<muntin::TensorSpec>>(loaded.outputs())};
  });
}

void muntin_session_destroy(muntin_session* session) { destroy(session); }

muntin_status muntin_session_run(muntin_session* session, const muntin_tensor* inputs,
                                 size_t input_count, const muntin_run_options* options,
                                 muntin_outputs** outputs) {
  return create(outputs, [&]() -> muntin_outputs {
    muntin::Session& own = opened(session, "the session").session;
    return {
        {}, own.run(inputs_for(own, inputs, input_count), run_options(options)), session->specs};
  });
}

muntin_status muntin_outputs_get(const muntin_outputs* outputs, size_t index,
                                 muntin_tensor* tensor) {
  return guarded([&] {
    const muntin::Tensor& result = opened(outputs, "the outputs").tensors[index];
    given(tensor, "the tensor") = describe((*outputs->specs)[index].name.c_str(), result.data(),
                                           result.type(), result.shape());
  });
}

void muntin_outputs_destroy(muntin_outputs* outputs) { destroy(outputs); }

muntin_status muntin_session_run_into(muntin_session* session, const muntin_tensor* inputs,
                                      size_t input_count, const muntin_tensor* outputs,
                                      size_t output_count, const muntin_run_options* options) {
  return guarded([&] {
    muntin::Session& own = opened(session, "the session").session;
    own.run(inputs_for(own, inputs, input_count),
            named<muntin::TensorView>(outputs, output_count, own.outputs(), "the outputs", view_of),
            run_options(options));
  });
}

muntin_status muntin_session_reshape(muntin_session* session, const muntin_tensor* inputs,
                                     size_t input_count, muntin_tensor* outputs,
                                     size_t output_count) {
  return guarded([&] {
    muntin::Session& own = opened(session, "the session").session;
    const std::span places = given_list(outputs, output_count, "the outputs");
    muntin::require(output_count == own.outputs().size(),
                    "the outputs are {}, but the model has {}", output_count, own.outputs().size());
    const auto shape_of = [](const muntin_tensor& tensor) { return info_of(tensor).shape(); };
    const std::vector specs = own.reshape(
        named<muntin::Shape>(inputs, input_count, own.inputs(), "the inputs", shape_of));
    for (std::size_t i = 0; i < specs.size(); ++i) {
      places[i] = describe(own.outputs()[i].name.c_str(), nullptr, specs[i].type, specs[i].shape);
    }
  });
}

muntin_status muntin_session_reset(muntin_session* session) {
  return guarded([&] { opened(session, "the session").session.reset(); });
}

muntin_status muntin_session_release_memory(muntin_session* session) {
  return guarded([&] { opened(session, "the session").session.release_memory(); });
}
