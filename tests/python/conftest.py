import os

import pytest

# ONNX Runtime reads this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Without this, ONNX Runtime 1.30 refuses opset 27.
os.environ["ALLOW_RELEASED_ONNX_OPSET_ONLY"] = "0"

if os.environ.get("MUNTIN_TEST_ENGINES") == "gles":
    # These never use the GPU, or only as they do in a run on all engines.
    names = ["cli", "cli_folders", "cli_labels", "cli_npy", "cli_pictures", "docs"]
    names += [
        "corrupt_tflite",
        "hardware_check",
        "limits",
        "memory_limit",
        "neighbour",
        "other_formats",
    ]
    names += ["onnx_backend", "quickstart", "tflite_files"]
    collect_ignore_glob = [f"test_{name}.py" for name in names]

pytest.register_assert_rewrite("cases", "engines", "gpu", "plans")
