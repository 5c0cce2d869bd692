"""dnntool fetch, against a wheel and a web server of the test's own."""

import functools
import hashlib
import http.server
import json
import signal
import threading
import zipfile

from support import DNNTOOL, Case

WEIGHTS = bytes(range(256)) * 1000
SHA256 = hashlib.sha256(WEIGHTS).hexdigest()
WHEEL = {"wheel": "weights==1.0", "member": "weights/a.tflite"}


class Server(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/served")
            self.end_headers()
        elif self.path == "/cut":
            self.send_response(200)
            self.send_header("Content-Length", str(len(WEIGHTS)))
            self.end_headers()
            self.wfile.write(WEIGHTS[:1000])
        elif self.path == "/stalled":
            self.send_response(200)
            self.send_header("Content-Length", str(len(WEIGHTS)))
            self.end_headers()
            self.wfile.write(WEIGHTS[:1000])
            self.server.stalled.set()
            self.rfile.read()
        elif self.path == "/to-a-file":
            self.send_response(302)
            self.send_header("Location", f"file://{self.directory}/served")
            self.end_headers()
        else:
            super().do_GET()


class Fetch(Case):
    def setUp(self):
        super().setUp()
        self.home = self.scratch / "home"
        self.folder = self.home / "data/dnninfer/models"
        self.env = {key: value for key, value in self.env.items() if not key.startswith("PIP_")}
        self.env.update(
            XDG_DATA_HOME=str(self.home / "data"),
            XDG_CACHE_HOME=str(self.home / "cache"),
            PIP_NO_INDEX="1",
            PIP_FIND_LINKS=self.scratch.as_uri(),
            no_proxy="*",
        )
        (self.scratch / "served").write_bytes(WEIGHTS)
        self.url = (self.scratch / "served").as_uri()
        self.wheel = self.scratch / "weights-1.0-py3-none-any.whl"
        with zipfile.ZipFile(self.wheel, "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr("weights/a.tflite", WEIGHTS)
            wheel.writestr(
                "weights-1.0.dist-info/METADATA",
                "Metadata-Version: 2.1\nName: weights\nVersion: 1.0\n",
            )
            wheel.writestr("weights-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")

    def serve(self):
        handler = functools.partial(Server, directory=self.scratch)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        server.stalled = self.stalled = threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def write_manifest(self, sources):
        stages = [
            {"name": f"s{i}", "model": model, "decoder": {"type": "landmarks"}}
            | ({"region": {"from": "s0"}} if i else {})
            | ({"source": {"sha256": SHA256, **source}} if source else {})
            for i, (model, source) in enumerate(sources.items())
        ]
        (self.scratch / "m.json").write_text(json.dumps({"version": 1, "stages": stages}))

    def fetch(self, sources, status=0):
        self.write_manifest(sources)
        return self.call(DNNTOOL, "fetch", "m.json", status=status)

    def assert_stored(self, *names):
        """These files, and nothing else in the user's home."""
        files = {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}
        self.assertEqual(files, {self.folder / name: WEIGHTS for name in names})
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_one_wheel_serves_two_stages(self):
        result = self.fetch({"a.tflite": WHEEL, "sub/b é.tflite": WHEEL})
        self.assert_stored("a.tflite", "sub/b é.tflite")
        self.assertEqual(result.stdout.count("Successfully downloaded"), 1)

    def test_urls(self):
        self.fetch({"a": {"url": self.url}, "b": {"url": f"{self.serve()}/moved"}})
        self.assert_stored("a", "b")

    def test_what_is_right_is_kept_and_what_is_damaged_replaced(self):
        self.fetch({"a": {"url": self.url}})
        self.assertIn("already", self.fetch({"a": {"url": self.url + "-gone"}}).stdout)
        (self.folder / "a").write_bytes(WEIGHTS[:10])
        (self.folder / ".incoming/weights==1.0").mkdir(parents=True)
        self.fetch({"a": WHEEL})
        self.assert_stored("a")

    def test_a_file_beside_the_manifest(self):
        self.fetch({"served": {"url": self.url}})
        self.assert_stored()
        (self.scratch / "a").write_text("other weights")
        self.assertIn("another sha256", self.fetch({"a": {"url": self.url}}).stderr)

    def test_two_at_once(self):
        self.write_manifest({"a": WHEEL})
        processes = [self.start(DNNTOOL, "fetch", "m.json") for _ in range(2)]
        self.assertEqual([process.wait() for process in processes], [0, 0])
        self.assert_stored("a")

    def test_an_interrupted_download_leaves_no_file(self):
        self.write_manifest({"a": {"url": f"{self.serve()}/stalled"}})
        for stop in signal.SIGTERM, signal.SIGKILL:
            self.stalled.clear()
            process = self.start(DNNTOOL, "fetch", "m.json")
            self.assertTrue(self.stalled.wait(120))
            process.send_signal(stop)
            self.assertNotEqual(process.wait(), 0)
            self.assertEqual([path for path in self.home.rglob("*") if path.is_file()], [])
        self.fetch({"a": {"url": self.url}})
        self.assert_stored("a")

    def test_a_full_disk_leaves_no_file(self):
        self.write_manifest({"a": {"url": self.url}})
        limited = 'trap "" XFSZ; ulimit -f 100; exec "$0" fetch m.json'
        self.call("sh", "-c", limited, DNNTOOL, status=1)
        self.assert_stored()

    def test_a_link_leads_no_download_outside(self):
        self.folder.mkdir(parents=True)
        (self.scratch / "outside").mkdir()
        (self.folder / "link").symlink_to(self.scratch / "outside")
        self.assertIn("must lie within", self.fetch({"link/a": {"url": self.url}}, status=1).stderr)
        self.assertEqual(list((self.scratch / "outside").iterdir()), [])

    def test_failures_name_their_cause_and_store_nothing(self):
        server = self.serve()
        (self.scratch / "page").write_text("\n<!DOCTYPE html><title>Sign in</title>")
        (self.scratch / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
        for model, source, cause in [
            ("a", {"url": self.url, "sha256": "0" * 64}, f"have sha256 {SHA256}"),
            ("a", {"url": f"{server}/absent"}, "404"),
            ("a", {"url": f"{server}/cut"}, "/cut: "),
            ("a", {"url": f"{server}/page"}, "/page: this is an HTML page"),
            ("a", {"url": f"{server}/pointer"}, "/pointer: this is a Git LFS pointer"),
            ("a", {"url": f"{server}/to-a-file"}, 'Protocol "file"'),
            (".incoming/a", {"url": self.url}, "must lie within"),
            ("a", {"url": "served"}, "expected an http"),
            ("a", WHEEL | {"member": "absent"}, "absent: no such file in the wheel"),
            ("a", WHEEL | {"wheel": "weights==2.0"}, "pip could not"),
            ("a", WHEEL | {"wheel": "--help"}, "expected name==version"),
            ("a", None, 'has no "source"'),
            ("../a", {"url": self.url}, "must lie within"),
            (str(self.home / "a"), {"url": self.url}, "must lie within"),
        ]:
            with self.subTest(cause):
                message = self.fetch({model: source}, status=1).stderr
                self.assertIn(f"m.json: {model}: ", message)
                self.assertIn(cause, message)
                self.assert_stored()

    def test_a_folder_that_cannot_be_made(self):
        self.home.write_text("a file")
        self.assertIn(str(self.folder), self.fetch({"a": {"url": self.url}}, status=1).stderr)

    def test_wrong_calls(self):
        self.call(DNNTOOL, "fetch", status=2)
        self.assertIn("absent.json", self.call(DNNTOOL, "fetch", "absent.json", status=1).stderr)
