release_env = test_env
release_env.append('PYTHONPATH', meson.current_source_dir())
test('release', python,
  args: ['-B', files('../system/support.py'), 'test_release', meson.project_build_root()],
  suite: 'release', env: release_env, protocol: 'tap', depends: [api_programs, dnntool], timeout: 600)
