# yaml-language-server: $schema=../build/mine_generated/spec.schema.json
functions:
  softsign_scale:
    inputs: [x]
    scalars: [alpha]
    outputs:
      y: alpha * x / (1 + abs(x))
    type: [f32]

instances:
  # New tiles for two of Kiln's algorithms, one for the CPU and one for GPUs.
  - {algorithm: elementwise/cpu_tiled, fn: scale, type: f32, tile: 32x32}
  - {algorithm: elementwise/tiled, fn: scale, type: f32, tile: 32x64}

  # The algorithm in ../instances.
  - {algorithm: elementwise/cpu_flat, fn: [add, softsign_scale], unroll: [1, 4]}
