instances:
  - algorithm: elementwise/stream
    fn: all
    variants:
      - {elements: [8, 16]}
      - {elements: 8, rank: 3, gather: true} # broadcasts, also over odd rows such as 7x7 planes
      - {elements: 16, rank: 5}
      - {elements: 8, rank: [1, 4], vector: 1} # outputs that are misaligned or strided
      - {elements: 16, rank: 3, index: 64}

  - algorithm: elementwise/tiled
    fn: all
    variants:
      - {tile: 64x64, type: [f32, f16, bf16, i32, i8]}
      - {tile: 128x64, type: [f16, bf16, i8]}
      - {tile: 32x32, type: f64}
      - {tile: 32x32, vector: 1}
      - {tile: 64x64, fold: 1, index: 64}

  - algorithm: elementwise/ragged
    fn: all
    block: 128
    loads: [4, 8]

  - {algorithm: elementwise/ragged, fn: [copy, scale], block: 128, loads: 8, index: 64}

  # Casts, with or without a change of layout.
  - algorithm: elementwise/stream
    <<: &casts
      fn: [copy, scale]
      variants:
        - {type: f32, y_type: [f16, bf16, f64, i32, i8]}
        - {type: f32, x_type: [f16, bf16, f64, i32, i8]}
        - {type: f16, y_type: [bf16, i8]}
        - {type: f16, x_type: [bf16, i8]}
    elements: 8
    rank: [1, 4]
  - {algorithm: elementwise/tiled, <<: *casts}
  - {algorithm: elementwise/ragged, <<: *casts, block: 128}

  # A wave of 64 lanes covers 1 KiB with one access, and a unit runs four waves side by side.
  - algorithm: elementwise/stream
    <<: &cdna {targets: cdna, fn: all}
    variants:
      - {block: 512, elements: 8}
      - {block: 256, elements: 16, rank: 2}
  - {algorithm: elementwise/tiled, <<: *cdna, tile: 64x128, block: 512, fold: 2}
  - {algorithm: elementwise/ragged, <<: *cdna, block: 256}
