instances:
  - {algorithm: elementwise/cpu_stream, fn: all}

  # A tile of every tensor lives on the stack, so the larger tiles are dropped for wide functions.
  - {algorithm: elementwise/cpu_tiled, fn: all, tile: 64x64}
  - {algorithm: elementwise/cpu_tiled, fn: all, tile: 128x128, type: [f32, f16, bf16]}
  - {algorithm: elementwise/cpu_tiled, fn: [copy, scale, square_scale], tile: 256x256}

  # Stores that bypass the cache win on some processors and lose on others: `kiln profile` tells.
  - algorithm: elementwise/cpu_stream
    fn: [copy, scale, relu, add]
    type: f32
    piece: 256
    bypass_cache: true
  - algorithm: elementwise/cpu_tiled
    fn: [copy, scale]
    type: f32
    tile: 128x128
    bypass_cache: true

  # Casts, with or without a change of layout.
  - algorithm: elementwise/cpu_stream
    <<: &casts
      fn: [copy, scale]
      variants:
        - {type: f32, y_type: [f16, bf16]}
        - {type: f32, x_type: [f16, bf16]}
  - {algorithm: elementwise/cpu_tiled, <<: *casts, tile: 128x128}
