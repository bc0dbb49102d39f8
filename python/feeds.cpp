#include "feeds.hpp"

#include "binding.hpp"

namespace muntin::python {
namespace {

nb::handle array_type;

}  // namespace

void Feeds::find_numpy() {
  array_type = nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
}

void Feeds::Release::operator()(Py_buffer* buffer) const {
  PyBuffer_Release(buffer);
  delete buffer;
}

Feeds::Feeds(const Model& model, const std::vector<Key>& keys, nb::handle given,
             nb::handle convert) {
  if (read_at_once(model, keys, given)) return;
  views_.clear();
  const nb::object converted = convert(given);
  const auto take = [&](const TensorSpec& spec) {
    const Py_buffer* buffer = hold(converted[0][views_.size()]);
    if (buffer == nullptr) throw nb::python_error();
    add(spec, *buffer);
  };
  for (const TensorSpec& spec : model.inputs()) take(spec);
  for (const nb::handle position : converted[1]) {
    take(model.optional_inputs().at(nb::cast<std::size_t>(position)));
  }
}

bool Feeds::read_at_once(const Model& model, const std::vector<Key>& keys, nb::handle given) {
  if (!PyDict_CheckExact(given.ptr()) || nb::len(given) != keys.size()) return false;
  for (const auto& [name, format] : keys) {
    PyObject* value = PyDict_GetItem(given.ptr(), name.ptr());
    if (value == nullptr || !nb::handle(value).type().is(array_type)) return false;
    const Py_buffer* buffer = hold(value);
    if (buffer == nullptr) PyErr_Clear();
    if (buffer == nullptr || buffer->format != format) return false;
    add(model.inputs()[views_.size()], *buffer);
  }
  return true;
}

const Py_buffer* Feeds::hold(nb::handle array) {
  Py_buffer* buffer = buffers_.emplace_back(new Py_buffer{}).get();
  return PyObject_GetBuffer(array.ptr(), buffer, PyBUF_RECORDS_RO) == 0 ? buffer : nullptr;
}

void Feeds::add(const TensorSpec& spec, const Py_buffer& buffer) {
  const TensorInfo info(Shape(std::span<const Index>(buffer.shape, buffer.ndim)),
                        storage_type(spec.type));
  Strides strides(std::span<const Index>(buffer.strides, buffer.ndim));
  for (Index& stride : strides) stride /= buffer.itemsize;
  views_.push_back({spec.name, {buffer.buf, info.with_strides(strides)}});
}

}  // namespace muntin::python
