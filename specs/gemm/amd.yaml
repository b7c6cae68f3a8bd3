# For AMD's matrix cores. matrix.yaml and cdna.yaml have the other types, the huge operands, and what
# reads unaligned operands without a copy.
instances:
  - algorithm: gemm/amd
    <<: &cdna {targets: cdna, lanes: 64, type: [f16, bf16], a_vector_dim: [m, k], b_vector_dim: [n, k]}
    variants:
      # One block has a CU's registers. 4096 x 4096 is 304 of the first tile, as an MI300X has CUs.
      - {tile: 256x224x64, targets: [cdna2, cdna3]}
      # On gfx908, the compiler would move these tiles' accumulators out and back at each step.
      - {<<: &large {targets: [cdna2, cdna3, cdna4], tile: 256x128x64}, tile: 192x256x64, a_vector_dim: k}
      - *large
      - {<<: *large, a_vector_dim: k, epilogue: &fused [bias, bias_relu, bias_gelu]}
      - {<<: *large, d_type: f32}
      - {<<: *large, type: i8, tile: [256x128x128, 128x128x128], a_vector_dim: k}
      # Several hundred CUs need smaller tiles, or split-K, to fill them.
      - {tile: [128x128x64, 128x64x64, 64x64x64], resident: 2, split: [false, true]}
      - {tile: [128x128x64, 64x64x64], resident: 2, a_vector_dim: k, epilogue: *fused}
      - {tile: 128x128x64, resident: 2, d_type: f32, split: [false, true]}
      # Few rows.
      - {tile: 32x128x64, waves: 1x4, resident: 2, a_vector_dim: k, split: [false, true]}

  # CDNA 4 has 160 KiB of LDS, for two large stages that loads fill directly.
  - algorithm: gemm/amd
    <<: *cdna
    targets: cdna4
    variants:
      - {<<: &direct {direct: true, a_vector_dim: k, b_vector_dim: k}, tile: 256x256x64, waves: 2x4}
      - {<<: *direct, tile: 256x256x64, waves: 2x4, epilogue: *fused}
      - {<<: *direct, tile: 128x128x64, resident: 2, split: [false, true]}
      - {<<: *direct, type: i8, tile: 256x256x128, waves: 2x4}

  # RDNA's waves have fewer registers, so a tile has more of them.
  - algorithm: gemm/amd
    <<: *cdna
    targets: rdna
    lanes: 32
    variants:
      - {tile: 128x128x64, waves: 2x4, split: [false, true]}
      - {tile: 128x128x64, waves: 2x4, a_vector_dim: k, epilogue: *fused}
      - {tile: 128x128x64, waves: 2x4, d_type: f32}
      - {tile: 64x64x64, resident: 2, split: [false, true]}
      - {type: i8, tile: 128x128x128, waves: 2x4, a_vector_dim: k, b_vector_dim: k}

  # The matrix cores' own fp8, and i8, with scales by tensor, row or column.
  - algorithm: gemm/amd_scaled
    type: [f8e4m3fnuz, f8e4m3, i8]
    d_type: [bf16, f16]
    epilogue: [copy, bias]
    variants:
      - {<<: &scaled {targets: [cdna2, cdna3, cdna4], lanes: 64}, tile: 256x128x128}
      - {<<: *scaled, tile: 128x128x128, resident: 2, split: [false, true]}
      - {<<: *scaled, targets: cdna4, tile: 256x256x128, waves: 2x4, direct: true}
      - {targets: rdna, tile: 128x128x128, waves: 2x4}
