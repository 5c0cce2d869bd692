"""The real models find the hands that handtestsrc draws, at any moment."""

import json

from support import Case


class DrawnHands(Case):
    def check(self, hands, caps, inference):
        self.need_hand_weights()
        found = self.publish(
            f"handtestsrc hands={hands} num-buffers=30 attach-truth=true ! video/x-raw,{caps} "
            f"! dnnpublish location=truth ! dnninfer backend=cpu {inference} "
            "! dnnpublish ! fakesink"
        )
        truths = [json.loads(line) for line in (self.scratch / "truth").read_text().splitlines()]
        self.assertEqual(len(found), 30)
        for frame, truth in zip(found, truths, strict=True):
            del frame["objects"][:hands]
            self.assert_same_hands(frame, truth)

    def test_each_moment_alone(self):
        for model in ("hand.json", "hand-lite.json"):
            for hands, shape in [
                (0, "format=RGB,width=320,height=240"),
                (1, "format=YUY2,width=160,height=120"),
                (2, "format=NV12,width=1280,height=720"),
                (2, "format=BGRx,width=361,height=641"),
            ]:
                with self.subTest(model=model, shape=shape):
                    self.check(
                        hands, f"{shape},framerate=10/13", f"model={model} static-images=true"
                    )

    def test_tracked(self):
        self.check(2, "width=640,height=480,framerate=15/1", "model=hand.json")
