"""Compiles the kernels into the wheel. An editable install builds them on first use instead."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        self._folder = tempfile.TemporaryDirectory()
        paths = os.pathsep.join([str(Path(self.root, "src")), *sys.path])
        build = [sys.executable, "-B", "-m", "gaintree.engine.build", self._folder.name]
        subprocess.run(build, env=os.environ | {"PYTHONPATH": paths}, check=True)
        build_data["force_include"][self._folder.name] = "gaintree/engine/compiled"
        # The machine code calls only Python's stable ABI, so one wheel serves every version.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"], build_data["pure_python"] = f"cp311-abi3-{platform}", False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._folder.cleanup()
