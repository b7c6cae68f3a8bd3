# Up to 64 channels, and narrow groups. AMD's 64 KiB of shared memory hold only the smaller tiles.
instances:
  - algorithm: conv_fwd/halo
    type: &halves [f16, bf16]
    epilogue: [copy, relu]
    variants: &tiles
      - {targets: nvidia, tile: [256x32x32, 256x32x16, 256x16x32], waves: 8x1, resident: 3}
      - {targets: hopper, tile: 512x32x32, waves: 8x1, resident: 2}
      - {targets: nvidia, tile: 128x32x64, resident: 4}
      - {targets: nvidia, tile: 256x64x32, resident: 2}
      - {targets: nvidia, packed: true, tile: 128x64x16, waves: 2x4, resident: 3}
      - {targets: nvidia, packed: true, tile: 256x32x16, waves: 4x2, resident: 3}
      - {targets: amd, lanes: [32, 64], tile: 128x32x32}
      - {targets: cdna, lanes: 64, packed: true, tile: 128x32x32}
      - {targets: rdna, packed: true, tile: 128x32x16, waves: 4x2}
  - {algorithm: conv_bwd_data/halo, type: *halves, variants: *tiles}

  # An f32 result, which a chain's last pass reads.
  - algorithm: conv_fwd/halo
    <<: {type: *halves, d_type: f32, targets: nvidia, resident: 2}
    variants:
      - {tile: 256x32x32, waves: 8x1}
      - {packed: true, tile: 128x64x16, waves: 2x4}

  # A network's first layer, and its image's gradient.
  - algorithm: conv_fwd/halo
    <<: &first {type: *halves, targets: nvidia, vector: 4}
    epilogue: [copy, relu]
    variants:
      - {tile: 128x64x32, waves: 2x2, resident: 4}
      - {tile: 256x32x16, waves: 8x1, resident: 3}
  - {algorithm: conv_bwd_data/halo, type: *halves, targets: nvidia, tile: 256x16x64, waves: 8x1}

  - algorithm: conv_bwd_weight/halo
    <<: &gradient {type: *halves, targets: nvidia}
    variants: &slabs
      - {tile: 128x64x64, waves: 1x2}
      - {tile: 128x32x64, waves: 1x2, resident: 2}
      - {tile: 128x32x32, waves: 2x2, resident: 2}
      - {tile: 256x32x32, waves: 3x2}
      - {packed: true, tile: 128x64x16, waves: 2x1, resident: 2}
      - {packed: true, tile: 256x32x16, waves: 4x1, taps: 13}
      - {vector: 4, tile: 128x64x32, waves: 1x2, taps: 7, resident: 3}
      - {vector: 4, tile: 256x32x16, waves: 4x1, taps: 4, resident: 4}
  - {algorithm: conv_bwd_weight/halo, <<: *gradient, d_type: f32, variants: *slabs}
