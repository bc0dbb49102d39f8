// muntin._engine: the C++ interface in plain Python values. The package's classes wrap it.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "muntin/muntin.hpp"

namespace muntin::python {
namespace {

namespace nb = nanobind;

using InputArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// Lets Python's other threads run for as long as it lives.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // An interpreter that is exiting ends a daemon thread here, by unwinding it, which would
      // abort the process. The thread sleeps instead, as it does from Python 3.14 on.
      while (true) pause();
    }
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

using WithoutGil = nb::call_guard<ReleasedGil>;

/// Owns something whose destructor may wait for a GPU context that another thread is using, and
/// lets Python's other threads run meanwhile.
template <class T>
class Owner {
 public:
  template <class... Args>
  explicit Owner(const Args&... args) : value_(std::make_unique<T>(args...)) {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  ~Owner() {
    const ReleasedGil released;
    value_.reset();
  }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_.get(); }

 private:
  std::unique_ptr<T> value_;
};

struct ElementType {
  DataType type;
  nb::dlpack::dtype dtype;
  const char* numpy_name;
};

template <class T>
constexpr ElementType element_type(const char* numpy_name) {
  return {data_type_of<T>, nb::dtype<T>(), numpy_name};
}

constexpr std::array element_types = {
    element_type<float>("float32"),
    element_type<double>("float64"),
    ElementType{DataType::F16, {nb::dtype<float>().code, 16, 1}, "float16"},
    element_type<std::int8_t>("int8"),
    element_type<std::int16_t>("int16"),
    element_type<std::int32_t>("int32"),
    element_type<std::int64_t>("int64"),
    element_type<std::uint8_t>("uint8"),
    element_type<std::uint16_t>("uint16"),
    element_type<std::uint32_t>("uint32"),
    element_type<std::uint64_t>("uint64"),
    element_type<bool>("bool"),
};

template <class Key>
const ElementType& find_element_type(Key ElementType::* field, Key key) {
  const auto* found = std::ranges::find(element_types, key, field);
  if (found == element_types.end()) {
    throw Error(ErrorCode::Unsupported, "NumPy and Muntin do not share this element type");
  }
  return *found;
}

const ElementType& element_type_of(DataType type) {
  return find_element_type(&ElementType::type, storage_type(type));
}

/// Names and messages can hold any bytes, from a model or a path.
nb::object to_text(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "backslashreplace");
}

std::vector<Index> sizes_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

nb::list describe_specs(const std::vector<TensorSpec>& specs) {
  nb::list described;
  for (const TensorSpec& spec : specs) {
    const Quantization& quantization = spec.quantization;
    const std::vector scales(quantization.scales().begin(), quantization.scales().end());
    described.append(nb::make_tuple(
        to_text(spec.name), spec.shape ? std::optional(sizes_of(*spec.shape)) : std::nullopt,
        element_type_of(spec.type).numpy_name, scales, quantization.zero_point(),
        quantization.is_per_channel() ? std::optional(quantization.axis()) : std::nullopt));
  }
  return described;
}

nb::tuple describe_plan(const Owner<Session>& session) {
  const Plan plan = [&] {
    const ReleasedGil released;  // It waits for a run on another thread.
    return session->plan();
  }();
  nb::list steps;
  for (const Plan::Step& step : plan.steps) {
    steps.append(nb::make_tuple(to_text(step.node), to_text(step.operation), to_text(step.kernel),
                                sizes_of(step.output.shape()), to_string(step.device)));
  }
  return nb::make_tuple(steps, plan.arena_bytes);
}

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
  const std::vector adapters = [] {
    const ReleasedGil released;
    return gles::adapters();
  }();
  nb::list described;
  for (const gles::Adapter& adapter : adapters) described.append(describe_adapter(adapter));
  return described;
}

ConstTensorView view_of(const InputArray& array) {
  const Shape shape(std::span(array.shape_ptr(), array.ndim()));
  return {array.data(), {shape, find_element_type(&ElementType::dtype, array.dtype()).type}};
}

/// An array that shares the tensor's memory and keeps it alive.
nb::ndarray<nb::numpy> share_with_numpy(const Tensor& tensor) {
  std::array<std::size_t, max_rank> sizes{};
  std::ranges::copy(tensor.shape(), sizes.begin());
  const nb::capsule owner(new Tensor(tensor),
                          [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  const std::size_t rank = tensor.shape().rank();
  return {tensor.data(), rank, sizes.data(), owner, nullptr, element_type_of(tensor.type()).dtype};
}

std::vector<Named<ConstTensorView>> inputs_of(const Session& session,
                                              const std::vector<InputArray>& arrays) {
  std::vector<Named<ConstTensorView>> inputs;
  inputs.reserve(arrays.size());
  for (const InputArray& array : arrays) {
    inputs.push_back({session.inputs().at(inputs.size()).name, view_of(array)});
  }
  return inputs;
}

nb::list profile(const Owner<Session>& session, const std::vector<InputArray>& arrays, int runs) {
  const std::vector inputs = inputs_of(*session, arrays);
  const Profile found = [&] {
    const ReleasedGil released;
    return session->profile(inputs, runs);
  }();
  nb::list nodes;
  for (const Profile::Node& node : found.nodes) {
    nodes.append(nb::make_tuple(to_text(node.name), to_text(node.operation), to_text(node.kernel),
                                to_string(node.device), node.seconds, node.flops, node.bytes,
                                node.roofline_share));
  }
  return nodes;
}

nb::list run(const Owner<Session>& session, const std::vector<InputArray>& arrays) {
  const std::vector inputs = inputs_of(*session, arrays);
  const Outputs outputs = [&] {
    const ReleasedGil released;
    return session->run(inputs);
  }();
  nb::list results;
  for (const Tensor& output : outputs) results.append(share_with_numpy(output));
  return results;
}

Model load_file(const std::filesystem::path& path, bool copy,
                const std::optional<std::filesystem::path>& data_folder) {
  const ReleasedGil released;
  return Model::load(path, {.copy = copy, .data_folder = data_folder.value_or("")});
}

Model load_bytes(const nb::bytes& bytes, bool copy,
                 const std::optional<std::filesystem::path>& data_folder) {
  const std::span contents(static_cast<const std::byte*>(bytes.data()), bytes.size());
  const ReleasedGil released;
  return Model::load(contents, {.copy = copy, .data_folder = data_folder.value_or("")});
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

auto open_session(const Model& model, int threads, std::string_view device,
                  std::optional<std::string_view> isa, bool reference,
                  const Owner<gles::Context>* context, bool f16_storage) {
  SessionOptions options{.threads = threads,
                         .device = parse_device(device),
                         .reference = reference,
                         .f16_storage = f16_storage};
  if (isa) options.isa = parse_isa(*isa);
  if (context != nullptr) options.context = **context;
  return std::make_unique<Owner<Session>>(model, options);
}

std::vector<std::string_view> isa_names() {
  std::vector<std::string_view> names;
  for (const Isa isa : isas()) names.push_back(to_string(isa));
  return names;
}

void bind_error(nb::module_& module) {
  // Never released: the translator may outlive the module's dictionary.
  PyObject* error_class = PyErr_NewExceptionWithDoc(
      "muntin.Error", "A model or a call broke a rule. The message names it.", PyExc_RuntimeError,
      nullptr);
  module.attr("Error") = nb::handle(error_class);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_class) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          PyErr_SetObject(static_cast<PyObject*>(python_class), to_text(error.what()).ptr());
        }
      },
      error_class);
}

void bind(nb::module_& module) {
  // A daemon thread may still hold a session when the interpreter exits.
  nb::set_leak_warnings(false);
  bind_error(module);

  nb::class_<Model>(module, "Model")
      .def("inputs", [](const Model& model) { return describe_specs(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe_specs(model.outputs()); });

  nb::class_<Owner<gles::Context>>(module, "Context")
      .def("adapter", [](const Owner<gles::Context>& context) {
        return describe_adapter(context->adapter());
      });

  nb::class_<Owner<Session>>(module, "Session")
      .def("threads", [](const Owner<Session>& session) { return session->threads(); })
      .def("isa", [](const Owner<Session>& session) { return to_string(session->isa()); })
      .def("plan", &describe_plan)
      .def("profile", &profile)
      .def("run", &run);

  module.def("load_file", &load_file);
  module.def("load_bytes", &load_bytes);
  module.def("open_context", &open_context, WithoutGil());
  module.def("open_session", &open_session, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), nb::arg().none(), nb::arg(), WithoutGil());
  module.def("adapters", &describe_adapters);
  module.def("isas", &isa_names);
  module.def("version", &version);
}

}  // namespace
}  // namespace muntin::python

NB_MODULE(_engine, module) { muntin::python::bind(module); }
