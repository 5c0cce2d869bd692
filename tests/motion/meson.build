foreach name : ['assignment', 'counter', 'tracker', 'zone-file']
  test('motion-' + name,
    executable('motion-' + name, name + '.c', made_up_results, dependencies: engine_dep),
    env: test_env, protocol: 'tap', suite: 'motion', timeout: 300)
endforeach

foreach name : ['dnntrack', 'dnnzones', 'ledger']
  program = executable(name, name + '.c', 'rois.c', link_with: rig_lib, dependencies: rig_deps)
  test(name, program, env: rig_env, depends: gstdnninfer_plugin, suite: 'motion', timeout: 600)
  if name == 'dnntrack'
    test(name + '-hands', program, env: hands_env, depends: gstdnninfer_plugin, suite: 'motion', timeout: 600)
  endif
endforeach

test('motion-schema', find_program('python3'), args: files('test_schema.py'),
  env: test_env, protocol: 'tap', suite: 'motion')

executable('bench-mot', 'bench-mot.c', 'clear-mot.c', dependencies: video_support_dep)
benchmark('tracker', executable('bench-tracker', 'bench-tracker.c', dependencies: video_support_dep),
  env: test_env, depends: gstdnninfer_plugin, timeout: 0)
