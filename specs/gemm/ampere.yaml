# For NVIDIA GPUs other than Hopper. An SM holds two blocks of up to 49 KiB on an RTX 4090, of up to
# 81 KiB on an A100, and of any size here on a B200. The cost model knows which, so each has its tiles.
instances:
  - algorithm: gemm/ampere
    <<: &halves {targets: ampere, type: [f16, bf16], a_vector_dim: [m, k], b_vector_dim: [n, k]}
    variants:
      - &wide {tile: 128x256x32, waves: 2x4, stages: 4}
      - {tile: 256x128x32, waves: 4x2, stages: 4}
      - {tile: 128x128x64, resident: 2, split: [false, true]}
      - &square {tile: 128x128x32, resident: 2}
      - {tile: 128x64x64, resident: 2, split: [false, true]}
      - {tile: 64x128x64, resident: 2, split: true}
      - {tile: 256x64x32, waves: 4x1, stages: 4, resident: 2}
      - &small {tile: 64x64x64, stages: 5, resident: 2}
      - {tile: 64x64x64, resident: 4, split: true}

  # Few rows, as in decoding. With many stages, a block keeps enough loads in flight by itself.
  - algorithm: gemm/ampere
    <<: *halves
    a_vector_dim: k
    variants:
      - {tile: 96x128x64, resident: 2}
      - {tile: [16x64x64, 32x64x64], waves: 1x4, stages: 6, resident: 3, split: [false, true]}
      - {tile: 32x128x64, waves: 1x4, stages: 4, resident: 2, split: true}

  # A linear layer.
  - algorithm: gemm/ampere
    <<: *halves
    a_vector_dim: k
    epilogue: [bias, bias_relu, bias_gelu]
    variants: [*wide, *square, *small, {tile: 32x64x64, waves: 1x4, stages: 6, resident: 3}]

  # An f32 result: dw in mixed-precision training, or what a chain's last pass reads.
  - algorithm: gemm/ampere
    <<: *halves
    d_type: f32
    variants: [*wide, *small, {tile: 128x128x32, stages: 4, resident: 2, split: [false, true]}]

  # ldmatrix reads these types only along K, so any other operand is first transposed.
  - algorithm: gemm/ampere
    <<: {targets: ampere, a_vector_dim: k, b_vector_dim: k}
    variants:
      - {type: i8, tile: 128x256x64, waves: 2x4, stages: 4, d_type: [i32, f32]}
      - {type: i8, tile: 128x128x128, resident: 2, split: [false, true]}
      - {type: i8, tile: 64x64x128, stages: 5, resident: 2}
      - {type: f32, tf32: true, tile: 128x256x16, waves: 2x4, stages: 4, epilogue: [copy, bias]}
      - {type: f32, tf32: true, tile: 128x128x16, stages: 4, resident: 2, epilogue: [copy, bias]}
