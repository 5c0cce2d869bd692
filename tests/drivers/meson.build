# Devices that compute wrongly, and other makers' drivers. .ci/drivers uses list-programs.
if not opencl_dep.found()
  subdir_done()
endif

executable('list-programs', 'list-programs.c', '../../apps/dnntool/test-network.c',
  dependencies: engine_dep)

foreach name : ['makers', 'trust']
  test('drivers-' + name,
    executable('drivers-' + name, name + '.c', link_with: [faults_lib, rig_lib], dependencies: faults_deps),
    suite: 'drivers', env: rig_env, depends: gstdnninfer_plugin, timeout: 1200)
endforeach
