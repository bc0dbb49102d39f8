"""Runs a Python program with Muntin in the place of ONNX Runtime."""

import argparse
import runpy
import sys
from pathlib import Path

from muntin.onnxruntime import install


def main() -> None:
    parser = argparse.ArgumentParser("python -m muntin.onnxruntime", description=__doc__)
    add = parser.add_argument
    add("--fallback", action="store_true", help="give ONNX Runtime the models that Muntin refuses")
    add("--cache-folder", metavar="DIR", help="keep packed weights there")
    add("-m", dest="is_module", action="store_true", help="the program is a module, not a script")
    add("program")
    add("arguments", nargs=argparse.REMAINDER)
    call = parser.parse_args()
    if not call.is_module and not Path(call.program).exists():
        parser.error(f"there is no script {call.program}")

    install(fallback=call.fallback, cache_folder=call.cache_folder)
    sys.argv = [call.program, *call.arguments]
    if call.is_module:
        runpy.run_module(call.program, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(call.program).resolve().parent)
        runpy.run_path(call.program, run_name="__main__")


if __name__ == "__main__":
    main()
