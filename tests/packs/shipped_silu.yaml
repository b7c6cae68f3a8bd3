instances:
  - {algorithm: elementwise/cpu_tiled, fn: silu, type: f32, tile: 32x32}
