install_data('hand.json', 'hand-lite.json', install_dir: manifest_dir)
install_data('deimv2.json', 'face.json', 'face-full.json', 'face-landmarks.json', 'objects.json',
  'openpose-hand.json', 'pose.json', 'res10-face.json', 'selfie.json', install_dir: manifest_dir)
