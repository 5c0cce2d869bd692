"""What depends on the user's session: overlay's window, and the locale."""

import subprocess

import tap
from support import Case

DRAWN = "handtestsrc attach-truth=true"


class Display(Case):
    def test_overlay_opens_a_window(self):
        self.start_display()
        self.wait_for_box_on_screen(
            self.start("gst-launch-1.0", "-q", *f"{DRAWN} ! overlay".split())
        )

    def test_a_window_ends_with_the_stream(self):
        self.start_display()
        self.assertNotIn(
            "WARNING", self.launch(f"{DRAWN} num-buffers=3 is-live=true ! overlay").stderr
        )

    def test_no_display_is_one_warning(self):
        result = self.call("gst-launch-1.0", *f"{DRAWN} num-buffers=3 ! overlay".split())
        self.assertEqual((result.stdout + result.stderr).count("WARNING"), 1)

    def test_a_dead_display_is_one_warning(self):
        self.env["WAYLAND_DISPLAY"] = str(self.scratch / "no such socket")
        self.env["DISPLAY"] = "not a display"
        result = self.call("gst-launch-1.0", *f"{DRAWN} num-buffers=3 ! overlay".split())
        self.assertEqual((result.stdout + result.stderr).count("the video is not shown"), 1)

    def test_json_is_the_same_with_decimal_commas(self):
        pipeline = f"{DRAWN} num-buffers=2 ! dnnpublish ! fakesink"
        plain = self.publish(pipeline)
        if subprocess.run(
            ["localedef", "-i", "de_DE", "-f", "UTF-8", self.scratch / "de"]
        ).returncode:
            tap.skip("tools", "there is no German locale")
        self.env.update(LOCPATH=str(self.scratch), LC_ALL="de")
        self.assertEqual(self.call("locale", "decimal_point").stdout, ",\n")
        self.assertEqual(self.publish(pipeline), plain)
