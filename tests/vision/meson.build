vision_fixture_dep = declare_dependency(
  link_with: static_library('visionfixture', 'fixture.c', dependencies: engine_dep),
  compile_args: '-DMODELS_FOLDER="@0@"'.format(meson.project_source_root() / 'models'),
  dependencies: engine_dep)

foreach name : ['boxes', 'cascade', 'describers', 'geometry', 'labels', 'manifest', 'yolo']
  test('vision-' + name, executable('test-' + name, name + '.c', dependencies: vision_fixture_dep),
    env: test_env, protocol: 'tap', suite: 'vision', timeout: 300)
endforeach

test('vision-schema', find_program('python3'), args: files('test_schema.py'),
  env: test_env, protocol: 'tap', suite: 'vision')
