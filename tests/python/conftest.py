import os

import pytest

# ONNX Runtime reads this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Without this, ONNX Runtime 1.30 refuses opset 27.
os.environ["ALLOW_RELEASED_ONNX_OPSET_ONLY"] = "0"

pytest.register_assert_rewrite("cases", "engines", "gpu", "plans")
