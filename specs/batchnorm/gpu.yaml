instances:
  - algorithm: batchnorm_fwd/multiblock
    type: f16
    variants:
      - {vector_dim: m, threads: [8x64, 16x32], slice: 8x8}
      - {vector_dim: m, threads: [8x32, 4x64], slice: 8x4, per_unit: [1, 2]}
      - {vector_dim: m, threads: 16x32, slice: 4x8, per_unit: [1, 2]}
      - {vector_dim: m, threads: [16x16, 8x32], slice: 4x8, per_unit: [1, 2]}
      - {vector_dim: m, threads: 8x32, slice: 8x8, per_unit: 1}
      - {vector_dim: k, threads: 1x256, slice: 1x32, per_unit: [4, 32]}
      - {vector_dim: m, folded: true, threads: [8x64, 16x32], slice: 8x4}
  - algorithm: batchnorm_bwd/multiblock
    type: f16
    variants:
      - {vector_dim: m, threads: [8x64, 16x32], slice: 8x4}
      - {vector_dim: m, threads: [8x32, 4x64], slice: 8x4, per_unit: [1, 2]}
      - {vector_dim: m, threads: 16x32, slice: 4x8, per_unit: [1, 2]}
      - {vector_dim: m, threads: [16x16, 8x32], slice: 4x8, per_unit: [1, 2]}
      - {vector_dim: m, threads: 8x32, slice: 8x8, per_unit: 1}
      - {vector_dim: k, threads: 1x256, slice: 1x32, per_unit: [4, 32]}
      - {vector_dim: m, folded: true, threads: [8x64, 16x32], slice: 8x4}
  - algorithm: batchnorm_fwd/single
    type: f16
    variants:
      - {vector_dim: m, threads: [1x256, 2x128], slice: 8x8}
      - {vector_dim: m, threads: [2x256, 4x128, 2x128], slice: 4x16}
      - {vector_dim: m, threads: 2x256, slice: 4x8}
      - {vector_dim: k, threads: [1x1024, 1x256], slice: 1x32}
      - {vector_dim: k, threads: [1x512], slice: 1x64}
      - {vector_dim: k, threads: [1x512, 1x128], slice: 1x52, vector: 4}
      - {vector_dim: k, threads: 1x256, slice: 1x28, vector: 4}
      - {vector_dim: k, threads: 1x128, slice: 1x13, vector: 1}
      - {vector_dim: m, folded: true, threads: [8x32, 8x64, 16x32, 2x128, 4x128], slice: 8x4}
      - {vector_dim: m, folded: true, threads: [8x32, 8x64, 4x64, 2x128], slice: 8x8}
      - {vector_dim: m, folded: true, threads: [4x64, 4x128, 8x64], slice: [4x8, 4x16]}
      - {vector_dim: m, folded: true, threads: [4x128, 8x64], slice: 4x26}
  - algorithm: batchnorm_bwd/single
    type: f16
    variants:
      - {vector_dim: m, threads: [1x256, 2x128], slice: 8x8}
      - {vector_dim: m, threads: [2x256, 4x128, 2x128], slice: 4x16}
      - {vector_dim: m, threads: 2x256, slice: 4x8}
      - {vector_dim: k, threads: [1x1024, 1x256], slice: 1x32}
      - {vector_dim: k, threads: [1x512], slice: 1x64}
      - {vector_dim: k, threads: [1x512, 1x128], slice: 1x52, vector: 4}
      - {vector_dim: k, threads: 1x256, slice: 1x28, vector: 4}
      - {vector_dim: k, threads: 1x128, slice: 1x13, vector: 1}
      - {vector_dim: m, folded: true, threads: [8x32, 8x64, 16x32, 2x128, 4x128], slice: 8x4}
      - {vector_dim: m, folded: true, threads: [8x32, 8x64, 4x64, 2x128], slice: 8x8}
      - {vector_dim: m, folded: true, threads: [4x64, 4x128, 8x64], slice: [4x8, 4x16]}
  - {algorithm: batchnorm_infer/stream, type: f16, variants: [{vector_dim: m, threads: 8x32, slice: 8x4, folded: [false, true]}, {vector_dim: k, threads: 1x256, slice: 1x32, ragged: [false, true]}]}
