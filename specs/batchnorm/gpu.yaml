instances:
  - algorithm: batchnorm_fwd/multiblock
    type: f16
    variants:
      - {vector_dim: m, threads: [8x64, 4x128, 16x32, 32x16], slice: 8x4}
      - {vector_dim: m, threads: [8x64, 4x128, 16x32], slice: 8x8}
      - {vector_dim: m, threads: [8x32, 4x64], slice: [8x2, 8x4], per_unit: [1, 2]}
      - {vector_dim: m, threads: [16x32, 8x64], slice: [4x4, 4x8], per_unit: [1, 2]}
      - {vector_dim: k, threads: 1x256, slice: [1x16, 1x32], per_unit: [4, 8, 32]}
      - {vector_dim: k, threads: 1x256, slice: 1x32, vector: 4, per_unit: [4, 16]}
      - {vector_dim: k, threads: [1x256, 8x32], slice: 1x32, ragged: true, per_unit: 4}
  - algorithm: batchnorm_bwd/multiblock
    type: f16
    variants:
      - {vector_dim: m, threads: [8x64, 4x128, 16x32, 32x16], slice: 8x4}
      - {vector_dim: m, threads: [8x32, 4x64], slice: [8x2, 8x4], per_unit: [1, 2]}
      - {vector_dim: m, threads: [16x32, 8x64], slice: [4x4, 4x8], per_unit: [1, 2]}
      - {vector_dim: k, threads: 1x256, slice: [1x16, 1x32], per_unit: [4, 8, 32]}
      - {vector_dim: k, threads: 1x256, slice: 1x32, vector: 4, per_unit: [4, 16]}
      - {vector_dim: k, threads: [1x256, 8x32], slice: 1x32, ragged: true, per_unit: 4}
  - algorithm: batchnorm_fwd/single
    type: f16
    variants:
      - {vector_dim: m, threads: [1x256, 2x256, 2x128, 4x128], slice: [8x4, 8x8]}
      - {vector_dim: m, threads: [1x512, 2x256], slice: 8x16}
      - {vector_dim: m, threads: [1x512, 2x256, 4x128], slice: 4x16}
      - {vector_dim: k, threads: [1x1024, 1x512, 1x256], slice: [1x32, 1x64]}
      - {vector_dim: k, threads: [1x1024, 1x512], slice: 1x112}
      - {vector_dim: k, threads: [1x1024, 1x512, 1x256, 1x128], slice: [1x28, 1x52], vector: 4}
      - {vector_dim: k, threads: [1x512, 1x256, 1x128, 2x64, 4x32], slice: [1x16, 1x32, 1x56], ragged: true}
      - {vector_dim: k, threads: [1x512, 1x128], slice: 1x13, vector: 1}
  - algorithm: batchnorm_bwd/single
    type: f16
    variants:
      - {vector_dim: m, threads: [1x256, 2x256, 2x128, 4x128], slice: [8x4, 8x8]}
      - {vector_dim: m, threads: [1x512, 2x256, 4x128], slice: 4x16}
      - {vector_dim: k, threads: [1x1024, 1x512, 1x256], slice: [1x32, 1x64]}
      - {vector_dim: k, threads: [1x1024, 1x512, 1x256, 1x128], slice: [1x28, 1x52], vector: 4}
      - {vector_dim: k, threads: [1x512, 1x256, 1x128, 2x64, 4x32], slice: [1x16, 1x32, 1x56], ragged: true}
      - {vector_dim: k, threads: [1x512, 1x128], slice: 1x13, vector: 1}
  - {algorithm: batchnorm_infer/stream, type: f16, variants: [{vector_dim: m, threads: 8x32, slice: 8x4}, {vector_dim: k, threads: 1x256, slice: 1x32, ragged: [false, true]}]}
