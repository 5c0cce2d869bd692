cpu_kernel_sources = files('blend.c', 'blur.c', 'copy.c', 'pack.c', 'rank.c', 'sample.c')
subdir('reference')

# A level is a folder that holds a vector.h, and the flags that it needs.
cpu_levels = {'scalar': []}
if host_machine.cpu_family() == 'x86_64'
  cpu_levels += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512vl', '-mavx512dq', '-mavx512bw', '-mfma'],
  }
elif host_machine.cpu_family() == 'aarch64'
  # GCC's early scheduling lifts a tile's loads above its multiplications, and then spills.
  cpu_levels += {'neon': cc.get_id() == 'gcc' ? ['-fno-schedule-insns'] : []}
endif

simd_sources = files(
  'simd/convolve.c',
  'simd/depthwise.c',
  'simd/elementwise.c',
  'simd/level.c',
  'simd/norm.c',
  'simd/points.c',
  'simd/recurrent.c',
  'simd/reduce.c',
  'simd/sample-filter.c',
  'simd/sample.c',
  'simd/spatial.c',
  'simd/winograd.c',
)

# Tiles reach the registers only when optimised, so even a debug build optimises these.
sanitized = get_option('b_sanitize') != 'none'
cpu_level_libs = []
foreach level, flags : cpu_levels
  cpu_level_libs += static_library('dnn' + level, simd_sources,
    include_directories: [root_include, include_directories(level)],
    c_args: flags + (sanitized ? ['-DDNN_SANITIZED'] : []),
    override_options: ['optimization=' + (sanitized ? '1' : '2')],
    pic: true)
endforeach
