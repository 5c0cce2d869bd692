engine_sources += files('anchors.c', 'boxes.c', 'classify.c', 'geometry.c', 'heatmaps.c',
  'landmarks.c', 'outputs.c', 'prototypes.c', 'raw.c', 'scores.c', 'segment.c', 'yolo.c', 'yunet.c')
