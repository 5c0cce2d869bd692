"""The real v4l2src, against the emulated camera."""

import signal
import subprocess

from support import Case


class Camera(Case):
    def setUp(self):
        super().setUp()
        self.need_hand_weights()
        [self.truth] = self.plug_in_camera(("YUYV", 640, 480, 30))

    def test_the_one_line_pipeline_shows_a_box(self):
        self.start_display()
        line = "gst-launch-1.0 v4l2src ! dnninfer model=hand.json ! overlay"
        process = self.start(
            *line.split(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.wait_for_box_on_screen(process)
        process.send_signal(signal.SIGINT)
        self.assertNotRegex(process.stdout.read(), "ERROR|CRITICAL|not shown")
        self.assertEqual(process.wait(), 0)

    def test_the_hand_is_found_with_no_display(self):
        frames = self.publish(
            "v4l2src num-buffers=20 ! dnninfer model=hand.json ! dnnpublish ! overlay"
        )
        self.assertEqual(len(frames), 20)
        self.assert_same_hands(frames[0], self.truth)
        self.assert_same_hands(frames[-1], self.truth)
