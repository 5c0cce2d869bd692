#!/usr/bin/env bash
# A face detector feeds a landmark model, which sees each face at the video's full resolution.
# Prints a line of JSON for each frame, and shows the result or saves it as JPEG files.
#
#   dnntool fetch face-full.json && dnntool fetch face-landmarks.json
#   examples/face-landmarks.sh VIDEO_OR_PICTURE [drawn-%04d.jpg]
#
# DETECTOR and LANDMARKS name other manifests.
set -euo pipefail

input=${1:?usage: $0 VIDEO_OR_PICTURE [drawn-%04d.jpg]}
output=()
[[ $# -lt 2 ]] || output=('!' videoconvert '!' jpegenc '!' multifilesink "location=$2")

exec gst-launch-1.0 -q filesrc "location=$input" ! decodebin ! videoconvert \
    ! dnninfer "model=${DETECTOR:-face-full.json}" ! dnntrack \
    ! dnninfer "model=${LANDMARKS:-face-landmarks.json}" inference-region=roi-list \
    object-class=face smoothing=true \
    ! dnnpublish ! overlay "${output[@]}"
