instances:
  - {algorithm: elementwise/cpu_tiled, fn: scale, type: f32, tile: [32x32, 32x64]}
