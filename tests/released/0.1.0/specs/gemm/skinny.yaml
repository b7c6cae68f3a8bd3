instances:
  - algorithm: gemm/skinny
    b_vector_dim: [n, k]
    split: [false, true]
    variants:
      - {type: [f32, f16, bf16], tile: 1x32, resident: 4, epilogue: [copy, bias]}
      - {type: [f32, f16, bf16], tile: 4x64, resident: 2}
      - {type: f64, tile: 4x64, block: 128, resident: 2}
      - {type: i8, tile: 4x64, block: 128, resident: 2, targets: [nvidia, cdna]}
      - {type: i8, tile: 4x64, block: 128, resident: 2, targets: rdna, loads: 2}
      - {type: f32, tile: [8x64, 16x64], block: 128, resident: 4}

  - algorithm: gemm/skinny
    b_vector_dim: [n, k]
    split: true
    resident: 2
    variants:
      - {type: f32, tile: 16x64, block: 128, loads: 8, targets: [nvidia, cdna]}
      - {type: f32, tile: 16x128}
      - {type: [f32, f16, bf16], tile: 1x8, resident: 4, split: false, b_vector_dim: k}
      - {type: [f32, f16], tile: 4x64, index: 64}
      # Sizes and addresses that vectors do not divide.
      - {type: [f32, f16, bf16], tile: 1x64, b_vector: 1, loads: 16}
      - {type: [f32, f16, bf16], tile: 8x64, b_vector: 1, loads: 8}
