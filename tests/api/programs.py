"""What the tests of applications share."""

import os
import subprocess
from pathlib import Path

import tap
from support import BUILD, Case

# Debian's PyGObject serves Debian's interpreter alone.
PYTHON = "/usr/bin/python3"


class ProgramCase(Case):
    def setUp(self):
        super().setUp()
        # Starting an OpenCL driver takes longer than these programs do.
        self.env["OCL_ICD_VENDORS"] = str(self.scratch)

    def need_introspection(self):
        typelibs = BUILD / "gst/introspection"
        if not (typelibs / "GstDnn-1.0.typelib").exists():
            tap.skip("tools", "the build has no introspection")
        if not Path(PYTHON).exists() or subprocess.run([PYTHON, "-c", "import gi"]).returncode:
            tap.skip("tools", "PyGObject is not installed")
        self.env["GI_TYPELIB_PATH"] = str(typelibs)
        self.env["LD_LIBRARY_PATH"] = str(BUILD / "gst")

    def need_zoo(self):
        if not (data := os.environ.get("DNNINFER_TEST_DATA")):
            tap.skip("data", "DNNINFER_TEST_DATA is not set")
        self.env["DNNINFER_MODEL_PATH"] += f":{data}/zoo/models"
        return Path(data, "zoo")

    def output(self, *command):
        """The lines of a program that must end well, and without a complaint from GLib."""
        result = self.call(*command)
        self.assertNotRegex(result.stderr, "WARNING|CRITICAL|Warning|Traceback")
        return result.stdout.splitlines()
