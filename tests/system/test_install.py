"""`meson install` into a prefix that the system knows nothing of."""

import json
import re
import shlex
import shutil

from support import ROOT, Case


class Install(Case):
    def install(self):
        """Needs a build of its own, since the prefix is compiled in. Then deletes that build."""
        self.prefix = self.scratch / "prefix"
        options = [
            f"--prefix={self.prefix}",
            "--libdir=lib",
            "--buildtype=plain",
            "-Dtests=disabled",
        ]
        self.call("meson", "setup", *options, "-Dopencl=auto", "build", ROOT)
        self.call("meson", "install", "-C", "build")
        shutil.rmtree(self.scratch / "build")
        for name in ("LD_LIBRARY_PATH", "DNNINFER_MODEL_PATH"):
            self.env.pop(name, None)
        self.env.update(
            GST_PLUGIN_PATH=str(self.prefix / "lib/gstreamer-1.0"),
            GST_REGISTRY=str(self.scratch / "registry.bin"),
            PKG_CONFIG_PATH=f"{self.prefix}/lib/pkgconfig:{self.env.get('PKG_CONFIG_PATH', '')}",
            XDG_DATA_HOME=str(self.scratch / "data"),
        )

    def exported(self, library):
        listing = self.call(
            "nm", "--dynamic", "--defined-only", self.prefix / "lib" / library
        ).stdout
        return set(re.findall(r" T (\w+)", listing)) - {"_init", "_fini"}

    def check_exports(self):
        headers = "".join(path.read_text() for path in self.prefix.rglob("*.h"))
        declared = set(re.findall(r"^GST_DNN_API[^(]*?(\w+)\(", headers, re.MULTILINE))
        self.assertEqual(self.exported("libgstdnn-1.0.so"), declared)
        for name in self.exported("gstreamer-1.0/libgstdnninfer.so"):
            self.assertRegex(name, "^gst_plugin_dnninfer_")

    def check_application(self):
        flags = shlex.split(
            self.call("pkg-config", "--cflags", "--libs", "gstreamer-dnn-1.0").stdout
        )
        self.call(
            "cc", ROOT / "tests/system/application.c", *flags, f"-Wl,-rpath,{self.prefix}/lib"
        )
        self.assertEqual(self.call("./a.out").stdout, "right hand\n")

    def check_manifests(self):
        """Found by name; with no weights, the error says how to get them."""
        pipeline = "handtestsrc ! dnninfer model=hand.json ! fakesink"
        failed = self.call("sh", "-c", f"! gst-launch-1.0 {pipeline}")
        self.assertIn("dnntool fetch hand.json", failed.stderr)

        self.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS="")
        manifest = self.prefix / "share/dnninfer/models/hand.json"
        result = self.call(self.prefix / "bin/dnntool", "fetch", "hand.json", status=1)
        self.assertIn(
            f"{manifest}: {json.loads(manifest.read_text())['stages'][0]['model']}", result.stderr
        )

    def test_install(self):
        self.install()
        self.launch("handtestsrc num-buffers=2 attach-truth=true ! dnnoverlay ! fakesink")
        self.check_exports()
        self.check_application()
        self.check_manifests()
