"""Where callers look for ONNX Runtime's exception classes."""

from muntin.onnxruntime.capi import onnxruntime_pybind11_state

__all__ = ["onnxruntime_pybind11_state"]
