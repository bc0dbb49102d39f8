"""The parts of scripts/check-hardware that matter only once something goes wrong."""

import sys
import time

from hardware import shaders
from hardware.report import Command, Report

SHADER = """#version 310 es
#define FAST 1
layout(local_size_x = 1) in;
#if FAST
float twice(float x) { return x + x; }
#else
float twice(float x) { return 2.0 * x; }
#endif
float guilty(float x) {
  if (x > 0.0) {
    x = twice(x) +
        1.0;
  }
  return x;
}
void main() {
  guilty(1.0);
}
"""

#: Stands in for gles_compile. It has its fault on a shader with a `guilty` that calls `twice`.
COMPILER = """
import os, sys
for line in sys.stdin:
    source = open(line.strip()).read()
    is_valid = source.count("{") == source.count("}") and "float twice" in source
    if is_valid and "float guilty" in source and "= twice" in source:
        {fault}
    print("ok" if is_valid else "it does not compile", flush=True)
"""


def check(folder, fault, *sources):
    variants = [folder / f"shader{index}.comp" for index in range(len(sources))]
    for path, source in zip(variants, sources, strict=True):
        path.write_text(source)
    command = [sys.executable, "-c", COMPILER.replace("{fault}", fault)]
    return shaders.check(variants, shaders.Compiler(command, folder), seconds=300)


def test_a_crash_is_reduced_and_the_other_variants_are_still_tried(tmp_path, capsys):
    assert not check(tmp_path, "os.abort()", SHADER, *[SHADER.replace("guilty", "fine")] * 3)
    printed = capsys.readouterr().out
    assert "3 variants such as shader1.comp: ok" in printed
    assert (
        "shader0.comp, reduced to 5 lines, crashes the compiler with SIGABRT:\n"
        "float twice(float x) { return x + x; }\n"
        "float guilty(float x) {\n    x = twice(x) +\n        1.0;\n}\n"
    ) in printed


def test_a_hang_is_told_from_running_out_of_time(tmp_path, monkeypatch):
    monkeypatch.setattr(shaders, "LONGEST_COMPILATION", 0.5)
    compiler = shaders.Compiler([sys.executable, "-c", "import time; time.sleep(60)"], tmp_path)
    assert compiler.verdict_on(SHADER, time.monotonic() + 60) == shaders.HANGS
    assert compiler.verdict_on(SHADER, time.monotonic() + 0.1) == shaders.UNTRIED


def test_a_compile_error_fails_the_check(tmp_path, capsys):
    assert not check(tmp_path, "pass", "{")
    assert "it does not compile" in capsys.readouterr().out
    assert check(tmp_path, "pass", SHADER)


def test_the_report_keeps_what_a_failing_part_printed(tmp_path):
    report = Report(tmp_path / "report.md")
    parts = {"Fine": "true", "Wrong": "exit 1", "Dead": "kill -SEGV $$", "Stuck": "sleep 60"}
    for title, script in parts.items():
        patience = 2 if title == "Stuck" else 60
        command = Command(title, ["sh", "-c", f"echo from {title}; {script}"])
        report.run(command, time.monotonic() + patience)
        assert f"from {title}" in (tmp_path / "report.md").read_text()
    assert not report.conclude()
    outcomes = ["Fine | passed", "Wrong | FAILED", "Dead | CRASHED with SIGSEGV", "Stuck | OUT OF"]
    assert all(outcome in (tmp_path / "report.md").read_text() for outcome in outcomes)
