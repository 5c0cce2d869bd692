hand_scene_sources = files('hand-pose.c', 'hand-scene.c', 'hand-skin.c')
element_sources += files('handtestsrc.c') + hand_scene_sources
