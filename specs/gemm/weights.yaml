# Weights of 4 or 8 bits under 16-bit activations.
instances:
  - algorithm: gemm/hopper_weights
    type: [f16, bf16]
    weight_type: [u4, i4]
    group: 128
    variants:
      - {tile: [256x8x256, 256x16x256, 256x16x128, 256x32x128, 256x64x128], split: [false, true]}
      - {tile: [128x8x256, 128x16x128], resident: 2, split: [false, true]}
      - {tile: [128x64x128, 256x128x64, 128x128x128, 128x256x64], split: [false, true]}
      - {tile: 128x256x64, epilogue: bias}
      - {tile: 256x16x128, epilogue: bias, split: true}
      - {tile: [256x16x128, 256x64x128], d_type: f32, split: true}
      - {tile: 128x256x64, d_type: f32}
  - algorithm: gemm/hopper_weights
    type: [f16, bf16]
    weight_type: [u4, i4, f4e2m1]
    group: 32
    variants: &tiles
      - {tile: [256x16x128, 256x64x128], split: [false, true]}
      - {tile: 128x16x128, resident: 2, split: [false, true]}
      - {tile: [256x128x64, 128x256x64]}
      - {tile: 256x32x128, d_type: f32, split: true}
      - {tile: 128x256x64, d_type: f32}
  - {algorithm: gemm/hopper_weights, type: [f16, bf16], weight_type: [i8, f8e4m3], group: [0, 128], variants: *tiles}
  - algorithm: gemm/hopper_weights
    type: [f16, bf16]
    variants:
      - {weight_type: [u8, f8e5m2, i4, u4, f4e2m1], tile: 256x32x128, split: true}
      - {weight_type: [u8, f8e5m2, i4, u4, f4e2m1], tile: 128x256x64}
      - {weight_type: u8, group: 32, tile: 256x32x128, split: true}
      - {weight_type: u8, group: 32, tile: 128x256x64}

  - algorithm: gemm/matrix_scaled
    lanes: [32, 64]
    type: [f16, bf16]
    variants:
      - {<<: &grouped {b_type: [u4, i4, f4e2m1, i8, u8, f8e4m3], scales: group}, tile: 64x128x64, waves: 2x4}
      - {<<: *grouped, targets: &others [amd, ampere], tile: 16x64x128, waves: 1x4, split: true}
      - {<<: *grouped, targets: *others, tile: 128x128x32, waves: 2x4}
      - {<<: *grouped, targets: *others, tile: 64x128x64, waves: 2x4, d_type: f32}
      - {<<: &plain {b_type: [i4, i8, f8e4m3], targets: *others}, tile: 16x64x128, waves: 1x4, split: true}
      - {<<: *plain, tile: 128x128x32, waves: 2x4}

  - algorithm: gemm/cpu_weights
    variants:
      - {weight_type: [u4, i4, i8, u8, f8e4m3]}
      - {weight_type: [u4, i4, f4e2m1], group: 32}
