"""Published packages, unchanged, on ONNX Runtime and on Muntin."""
