import os

import pytest

# ONNX Runtime reads this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

pytest.register_assert_rewrite("cases", "engines", "gpu", "plans")
