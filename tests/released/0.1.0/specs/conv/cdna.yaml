# For CDNA, with the kinds of tile that gemm/cdna.yaml explains.
instances:
  - algorithm: conv_fwd/matrix
    <<: &cdna {targets: cdna, lanes: 64, type: [f16, bf16]}
    epilogue: [copy, relu]
    a_vector_dim: k
    b_vector_dim: k
    variants: &positions
      - {tile: [256x128x32, 128x128x64]}
      - {tile: 256x64x32, waves: 4x1}
      - {tile: [64x128x32, 64x64x64], resident: 2}
      - {tile: 128x128x32, resident: 2, split: true}
      - {type: f32, tile: [128x128x16, 128x64x16], resident: 2}
      - {type: f32, tile: 64x64x16, resident: 2, split: true}
  - {algorithm: conv_bwd_data/matrix, <<: *cdna, a_vector_dim: k, b_vector_dim: n, variants: *positions}

  - algorithm: conv_bwd_weight/matrix
    <<: *cdna
    a_vector_dim: m
    b_vector_dim: n
    split: true
    variants:
      - {tile: [256x128x32, 128x128x64]}
      - {tile: [128x64x32, 64x128x32, 64x64x64], resident: 2}
      - {type: f32, tile: [128x128x16, 64x64x16], resident: 2}
