# Weights of 4 or 8 bits under 16-bit activations.
instances:
  # Up to 16 rows. Tiles of several widths let the weights' columns come out at whole waves.
  - algorithm: gemm/hopper_weights
    type: [f16, bf16]
    variants:
      - {<<: &int4 {weight_type: [u4, i4], group: [32, 128]}, tile: [256x8x256, 256x16x256, 128x16x256], split: [false, true]}
      - {<<: *int4, tile: [224x8x256, 224x16x256, 192x16x256]}
      - {<<: &mxfp4 {weight_type: f4e2m1, group: 32}, tile: [256x16x256, 128x16x256], split: [false, true]}
      - {<<: *mxfp4, tile: [192x8x256, 192x16x256]}
      - {<<: &bytes {weight_type: [i8, f8e4m3], group: [0, 128]}, tile: [256x16x128, 128x16x128], split: [false, true]}
      - {<<: *bytes, tile: [224x16x128, 192x16x128]}
      - {<<: *int4, group: 128, tile: 256x16x256, split: true, epilogue: bias}
      - {<<: *int4, tile: 256x16x256, split: true, d_type: f32}
      - {<<: *bytes, tile: 256x16x128, split: true, d_type: f32}

  - algorithm: gemm/hopper_weights
    type: [f16, bf16]
    variants:
      - {<<: *int4, tile: &wide [256x32x128, 256x64x128, 128x128x128, 128x256x64], split: [false, true]}
      - {<<: *mxfp4, tile: *wide, split: [false, true]}
      - {<<: *bytes, tile: [256x32x128, 128x64x128, 128x128x128, 128x256x64], split: [false, true]}
      - {<<: *int4, group: 128, tile: 128x256x64, epilogue: bias}
      - {<<: *int4, tile: &chained [128x64x128, 128x256x64], d_type: f32}
      - {<<: *mxfp4, tile: *chained, d_type: f32}
      - {<<: *bytes, tile: *chained, d_type: f32}
      # Rarer types and scales.
      - {<<: &rare {weight_type: [u8, f8e5m2, i4, u4, f4e2m1]}, tile: 256x32x128, split: true}
      - {<<: *rare, tile: 128x256x64}
      - {weight_type: [u8, i8], group: 32, tile: 256x32x128, split: true}
      - {weight_type: [u8, i8], group: 32, tile: 128x256x64}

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
