"""Finds the models' files, and exports those that are missing."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from models import Model, Source

BENCH = Path(__file__).resolve().parent


def add_folder_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--exported-models",
        type=Path,
        default=os.environ.get("MUNTIN_EXPORTED_MODELS") or BENCH.parent / "build" / "models",
        metavar="FOLDER",
        help="missing ones are exported to it (default: MUNTIN_EXPORTED_MODELS, or build/models)",
    )
    parser.add_argument(
        "--shared-models",
        type=Path,
        default=os.environ.get("MUNTIN_SHARED_MODELS") or None,
        metavar="FOLDER",
        help="holds ultraface/, yunet/ and the like (default: MUNTIN_SHARED_MODELS)",
    )
    parser.add_argument(
        "--list-missing", action="store_true", help="only name the models that need exporting"
    )


@dataclass(frozen=True)
class Folders:
    exported: Path
    shared: Path | None

    def cover(self, model: Model) -> bool:
        return model.source is Source.EXPORTED or self.shared is not None

    def locate(self, model: Model) -> Path:
        if model.source is Source.EXPORTED:
            return self.exported / model.file
        if self.shared is None:
            sys.exit(f"{model.title} needs --shared-models or MUNTIN_SHARED_MODELS")
        if not (path := self.shared / model.file).exists():
            sys.exit(f"{model.title} needs {path}, which does not exist")
        return path

    def missing(self, models: Iterable[Model]) -> list[str]:
        """The names that export_models.py has for them."""
        paths = map(self.locate, models)
        return list(dict.fromkeys(path.stem for path in paths if not path.exists()))

    def export_missing(self, models: Iterable[Model]) -> None:
        if not (names := self.missing(models)):
            return
        command = [sys.executable, BENCH / "export_models.py", "--out", self.exported, *names]
        if subprocess.run(list(map(str, command)), stdout=sys.stderr, check=False).returncode:
            sys.exit("The export failed; it needs the packages in bench/requirements-export.txt")
