"""Prints, as C strings, the manifests for MediaPipe's bundles: those in the folder given as the
argument, which describe the same networks as separate files, with what differs in a bundle."""

import json
import sys
from pathlib import Path
from typing import Any

Stage = dict[str, Any]

# In each eye the centre comes first, and then four points on the rim.
IRIS_POINTS = ["right_iris", *map(str, range(469, 473)), "left_iris", *map(str, range(474, 478))]


def stages_of(name: str) -> list[Stage]:
    manifest = json.loads(Path(sys.argv[1], name).read_text(encoding="utf-8"))
    return list(manifest.get("stages", [manifest]))


def face() -> list[Stage]:
    (detector,), (mesh,) = stages_of("face.json"), stages_of("face-landmarks.json")
    mesh["region"].update({"from": "detector", "result": "replace"})
    mesh["track"] = {"level": {"from": [33], "to": [263]}, "square": True, "scale": 1.5}
    mesh["decoder"].update(points=0, presence=1)
    mesh["keypoints"]["names"] += IRIS_POINTS
    return [{"name": "detector", **detector}, {"name": "face", **mesh}]


def in_bundle(stage: Stage, member: str) -> Stage:
    dropped = ("version", "description", "source", "model")
    kept = {key: value for key, value in stage.items() if key not in dropped}
    return {"model": "BUNDLE", "member": member, **kept}


def main() -> None:
    kinds = {"face": face(), "hand": stages_of("hand.json"), "pose": stages_of("pose.json")}
    for kind, (detector, landmarks) in kinds.items():
        stages = [
            in_bundle(detector, f"{kind}_detector.tflite"),
            in_bundle(landmarks, f"{kind}_landmarks_detector.tflite"),
        ]
        text = json.dumps({"version": 1, "stages": stages}, indent=2) + "\n"
        print(f"const char dnn_{kind}_bundle[] = {{{', '.join(map(str, text.encode()))}, 0}};")


if __name__ == "__main__":
    main()
