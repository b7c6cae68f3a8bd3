# Batches of small products.
instances:
  # Up to about 16 x 16.
  - algorithm: gemm/small
    block: 128
    resident: 2
    a_vector_dim: [m, k]
    b_vector_dim: [n, k]
    variants:
      - {type: f32, tile: 4x4x8}
      - {type: [f16, bf16], tile: 4x8x8, a_vector_dim: k}
      - {type: [f32, f16, bf16, f64], tile: 4x4x4, a_vector: 1, b_vector: 1}
      # An f32 result, which a chain's last pass reads.
      - {type: [f16, bf16], tile: 4x4x4, a_vector: 1, b_vector: 1, d_type: f32}

  # Up to 32 x 32, a wave or two for each.
  - algorithm: gemm/tiled
    <<: &layouts {a_vector_dim: [m, k], b_vector_dim: [n, k]}
    type: f32
    tile: 32x32x16
    block: 64
    resident: 8
  - {algorithm: gemm/matrix, <<: *layouts, type: [f16, bf16], lanes: [32, 64], tile: 32x32x32, waves: 1x1, resident: 8}
