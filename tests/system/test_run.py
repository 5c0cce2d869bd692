"""What tools/run does once it has built."""

import os
import runpy
import signal
import subprocess
import sys

from support import DNNTOOL, ROOT, Case

RUN = (
    sys.executable,
    "-u",
    ROOT / "tools/track_hands.py",
    "--backend=cpu",
    "--model=hand-lite.json",
)


class Report(Case):
    def test_a_frame_in_the_middle_of_a_message_counts(self):
        report = runpy.run_path(str(ROOT / "tools/track_hands.py"))["Report"]()
        report.read('{"frame":0,"objects":[]}\n')
        report.read('Got message #7 from element "queue0" (tag): {"frame":1,"objects":[{}]}\n')
        report.read('GstMessageTag, taglist=(taglist)"taglist";\n')
        self.assertIn("2 frames, 1 with hands", report.summary())


class Run(Case):
    def setUp(self):
        super().setUp()
        self.need_hand_weights()
        self.env["PATH"] = f"{DNNTOOL.parent}:{self.env['PATH']}"

    def record(self, *arguments):
        """Returns what it printed, and the frames in its video."""
        printed = self.call(*RUN, '--output=a "b" é.webm', *arguments).stdout
        self.assertRegex(printed, r"Device: .+\(cpu\)")
        self.assertRegex(printed, r'frames/s on .+\nWrote a "b" é.webm\n$')
        (self.scratch / 'a "b" é.webm').rename(self.scratch / "out.webm")
        return printed, self.publish(
            "filesrc location=out.webm ! decodebin ! dnnpublish ! fakesink"
        )

    def test_drawn_hands_without_a_webcam(self):
        printed, frames = self.record("--frames=5")
        self.assertIn("5 frames, 5 with hands", printed)
        self.assertEqual(len(frames), 5)

    def test_webcam_modes(self):
        slow, small, mjpeg = ("YUYV", 1280, 720, 10), ("YUYV", 320, 240, 30), ("MJPG", 960, 540, 30)
        for modes, width in [
            ([slow, ("YUYV", 640, 480, 30), mjpeg], 640),
            ([slow, small, mjpeg], 960),
            ([slow, small], 320),
            ([slow], 1280),
        ]:
            with self.subTest(modes):
                self.plug_in_camera(*modes)
                printed, frames = self.record("--frames=4")
                self.assertRegex(printed, "4 frames, [1-4] with hands")
                self.assertEqual(frames[0]["resolution"]["width"], width)

    def test_files_and_uris(self):
        self.launch("handtestsrc num-buffers=6 ! jpegenc ! avimux ! filesink location=in.avi")
        self.launch("handtestsrc num-buffers=1 ! pngenc ! filesink location=in.png")
        video = (self.scratch / "in.avi").rename(self.scratch / "my #1 ! é.avi")
        for name, count in [(video.name, 6), (video.as_uri(), 6), ("in.png", 30)]:
            with self.subTest(name):
                self.assertIn(f"{count} frames, {count} with hands", self.record(name)[0])

    def test_bad_sources(self):
        (self.scratch / "notes.mp4").write_text("no video\n" * 100)
        for name, message in [
            ("absent", "no such file"),
            ("notes.mp4", "notes.mp4"),
            ("/dev/null", "gives no video"),
        ]:
            with self.subTest(name):
                self.assertIn(message, self.call(*RUN, "--output=out.webm", name, status=1).stderr)

    def test_a_window_until_ctrl_c(self):
        self.plug_in_camera(("YUYV", 640, 480, 30))
        self.start_display()
        process = self.start(
            *RUN, "/dev/video0", stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        self.wait_for_box_on_screen(process)
        os.killpg(process.pid, signal.SIGINT)
        self.assertIn("frames/s on", process.stdout.read())
        self.assertEqual(process.wait(), 0)
