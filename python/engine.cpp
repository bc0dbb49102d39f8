#include "binding.hpp"
#include "feeds.hpp"

namespace muntin::python {
namespace {

std::vector<std::string_view> isa_names() {
  std::vector<std::string_view> names;
  for (const Isa isa : isas()) names.push_back(to_string(isa));
  return names;
}

const char* name_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::InvalidModel: return "invalid_model";
    case ErrorCode::Unsupported: return "unsupported";
    case ErrorCode::Io: return "io";
    case ErrorCode::OutOfMemory: return "out_of_memory";
    case ErrorCode::Device: return "device";
    case ErrorCode::Cancelled: return "cancelled";
    case ErrorCode::Ok:
    case ErrorCode::InvalidArgument: break;
  }
  return "invalid_argument";
}

void bind_error(nb::module_& module) {
  // Never released: the translator may outlive the module's dictionary.
  PyObject* error_class =
      PyErr_NewExceptionWithDoc("muntin.Error", "The message names the cause, and `code` its kind.",
                                PyExc_RuntimeError, nullptr);
  module.attr("Error") = nb::handle(error_class);
  nb::handle(error_class).attr("code") = name_of(ErrorCode::InvalidArgument);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* payload) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          const nb::handle python_class(static_cast<PyObject*>(payload));
          const nb::object raised = python_class(to_text(error.what()));
          raised.attr("code") = name_of(error.code());
          PyErr_SetObject(python_class.ptr(), raised.ptr());
        }
      },
      error_class);
}

void bind(nb::module_& module) {
  // A daemon thread may still hold a session when the interpreter exits.
  nb::set_leak_warnings(false);
  Feeds::find_numpy();
  bind_error(module);
  bind_model(module);
  bind_gles(module);
  bind_serving(module);
  bind_session(module);
  bind_decoder(module);
  bind_operators(module);
  module.def("isas", &isa_names);
  module.def("version", &version);
}

}  // namespace
}  // namespace muntin::python

NB_MODULE(_engine, module) { muntin::python::bind(module); }
