engine_sources += files(
  'bundle.c',
  'describe.c',
  'draft.c',
  'hugging-face.c',
  'image-processor.c',
  'tflite.c',
  'ultralytics.c',
)

manifests = meson.project_source_root() / 'models'
engine_sources += custom_target('bundle-manifests',
  input: 'bundles.py',
  output: 'bundles.c',
  command: [find_program('python3'), '@INPUT@', manifests],
  depend_files: [manifests / 'face.json', manifests / 'face-landmarks.json',
    manifests / 'hand.json', manifests / 'pose.json'],
  capture: true)
