foreach name : ['painter', 'hand-scene']
  test(name, executable(name, name + '.c', made_up_results, hand_scene_sources, dependencies: draw_dep),
    suite: 'draw', env: test_env, timeout: 300)
endforeach
