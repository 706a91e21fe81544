"""The build step that stores the built-in catalogue as JSON, which loads ten times as fast.

The file is named after the TOML that it was made from, so a stale one is never read.
"""

import hashlib
import json
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DATA = "compliance/catalog/data"


class CatalogHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        folder = Path(self.root, DATA)
        texts = [path.read_bytes() for path in sorted(folder.glob("*.toml"))]
        libraries = [each for text in texts for each in tomllib.loads(text.decode())["library"]]
        name = f"{hashlib.sha256(b''.join(texts)).hexdigest()[:16]}.json"
        if version == "editable":
            for stale in folder.glob("*.json"):
                stale.unlink()
        else:
            # The source tree may be read-only.
            self._scratch = TemporaryDirectory()
            folder = Path(self._scratch.name)
            build_data["force_include"][str(folder / name)] = f"{DATA}/{name}"
        (folder / name).write_text(json.dumps({"library": libraries}, separators=(",", ":")))
