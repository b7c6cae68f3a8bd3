# RDNA's fragments are twice as long, so where registers are short it spreads a tile over more waves.
instances:
  - algorithm: conv_fwd/matrix
    <<: &halves {type: [f16, bf16], lanes: [32, 64], resident: 2}
    epilogue: [copy, relu]
    b_vector_dim: k
    variants:
      - {a_vector_dim: k, tile: 128x128x32, waves: 2x4, axes: [2, 3]}
      - {a_vector_dim: k, tile: 128x64x32}
      - {a_vector_dim: k, tile: 128x32x32, resident: 4}
      # Narrow groups.
      - {a_vector_dim: k, tile: 128x16x32, waves: 4x1}
      # Few channels, as in a network's first layer, are padded to 4.
      - {a_vector_dim: k, a_vector: 4, b_vector: 4, tile: 128x32x32, resident: 4}
      - &first {a_vector_dim: k, a_vector: 4, b_vector: 4, tile: 128x64x32, resident: 4, targets: [nvidia, cdna]}
      - {<<: *first, targets: rdna, waves: 4x2, resident: 2}
      - {a_vector_dim: k, a_vector: 4, b_vector: 4, tile: 128x64x16, resident: 4, stages: 4}
      # Any order, with no copies.
      - {a_vector_dim: [m, k], a_vector: 1, b_vector: 1, tile: 64x64x32}
      - &any {a_vector_dim: m, a_vector: 1, b_vector: 1, tile: 128x64x32, targets: [nvidia, cdna]}
      - {<<: *any, targets: rdna, waves: 4x2}
      - &huge {<<: *any, epilogue: copy, tile: 128x128x32, waves: 2x4, axes: 3, index: 64, resident: 1}
      - {<<: *huge, targets: rdna, tile: 64x64x32}

  - algorithm: conv_bwd_data/matrix
    <<: *halves
    variants:
      - {a_vector_dim: k, b_vector_dim: n, tile: 128x128x32, waves: 2x4, axes: [2, 3]}
      - {a_vector_dim: k, b_vector_dim: n, tile: 128x64x32}
      - {a_vector_dim: k, b_vector_dim: n, tile: [128x32x32, 128x16x32], waves: 4x1, resident: 4}
      - {a_vector_dim: k, b_vector_dim: n, tile: 128x16x64, waves: 4x1}
      - {<<: *any, b_vector_dim: n}
      - {<<: *any, b_vector_dim: n, targets: rdna, waves: 4x2}
      - &huge_data {<<: *any, b_vector_dim: n, tile: 64x64x32, axes: 3, index: 64}
      - {<<: *huge_data, targets: rdna, waves: 2x4}

  # Few positions. Hopper has its own.
  - algorithm: conv_fwd/matrix
    <<: &few {<<: *halves, targets: [amd, ampere], a_vector_dim: k, tile: 64x64x32, split: true}
    epilogue: [copy, relu]
    b_vector_dim: k
  - {algorithm: conv_bwd_data/matrix, <<: *few, b_vector_dim: n}

  - algorithm: conv_bwd_weight/matrix
    <<: *halves
    split: true
    variants:
      - {a_vector_dim: m, b_vector_dim: n, tile: 128x128x32, waves: 2x4, axes: [2, 3]}
      - {a_vector_dim: m, b_vector_dim: n, tile: 64x64x32, split: [false, true]}
      - {a_vector_dim: m, b_vector_dim: n, a_vector: 4, tile: 64x64x32, resident: 4, stages: 3}
      - {a_vector_dim: m, b_vector_dim: n, a_vector: 4, tile: 256x64x32, waves: 4x2, stages: 3}
      - {a_vector_dim: m, b_vector_dim: n, tile: 128x16x32, waves: 4x1, resident: 4, stages: 3}
      - {a_vector_dim: k, b_vector_dim: k, a_vector: 1, b_vector: 1, tile: 64x64x32}
      - {<<: *huge_data, a_vector_dim: k, b_vector_dim: k}
      - {<<: *huge_data, a_vector_dim: k, b_vector_dim: k, targets: rdna, waves: 2x4}

  # An f32 result: dw in mixed-precision training, or what a chain's last pass reads.
  - algorithm: conv_fwd/matrix
    <<: &f32 {<<: *halves, d_type: f32, axes: 3, tile: 128x64x32, a_vector_dim: k}
    b_vector_dim: k
  - {algorithm: conv_bwd_data/matrix, <<: *f32, b_vector_dim: n}
  - {algorithm: conv_bwd_weight/matrix, <<: *f32, a_vector_dim: m, b_vector_dim: n, tile: 64x64x32, split: [false, true]}
