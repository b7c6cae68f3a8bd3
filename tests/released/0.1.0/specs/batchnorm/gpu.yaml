# Each list of variants is a kind of problem. A `core` list has one instance for each common kind, and
# serves the fused functions and the mixed types too. A variant's `targets` leave out those whose
# registers it would overflow.
instances:
  # Forward, 16 bits.
  - algorithm: batchnorm_fwd/multiblock
    type: [f16, bf16]
    fn: [copy, relu]
    variants:
      - {vector_dim: m, threads: 8x64, slice: 8x8}
      - {vector_dim: m, threads: 16x32, slice: 4x8, per_unit: 2}
      - {vector_dim: k, threads: 1x256, slice: 1x32, per_unit: 32}
      - {vector_dim: m, threads: 16x32, slice: 8x4, folded: true}
      - &odd_planes {vector_dim: k, threads: 1x256, slice: 1x32, per_unit: 8, ragged: true}
      - &odd_channels {vector_dim: m, threads: 8x32, slice: 1x8, per_unit: 4, rank: 3, kept_rank: 2}
  - algorithm: batchnorm_fwd/multiblock
    type: [f16, bf16]
    variants:
      - {vector_dim: m, threads: 16x32, slice: 8x8, channel_vector: 4}
      - &small {vector_dim: m, threads: 8x32, slice: 4x8, per_unit: 2}
      - &narrow {vector_dim: m, threads: 2x128, slice: 4x8, per_unit: 2, rank: 2, kept_rank: 2}
      - &misaligned {vector_dim: k, threads: 1x256, slice: 1x8, vector: 1, per_unit: 8, rank: 3, kept_rank: 2}
      - &huge_m {vector_dim: m, threads: 16x32, slice: 4x8, index: 64}
      - &huge_k {vector_dim: k, threads: 1x256, slice: 1x32, vector: 4, per_unit: 32, index: 64}
  - algorithm: batchnorm_fwd/single
    type: [f16, bf16]
    fn: [copy, relu]
    variants: &single_core
      - {vector_dim: k, threads: 1x512, slice: 1x64}
      - {vector_dim: k, threads: 1x256, slice: 1x28, vector: 4}
      - {vector_dim: m, threads: 4x64, slice: 4x8, folded: true}
  - algorithm: batchnorm_fwd/single
    type: [f16, bf16]
    variants:
      - {vector_dim: k, threads: [1x256, 1x1024], slice: 1x32}
      - {vector_dim: k, threads: [1x128, 1x512], slice: 1x52, vector: 4}
      - {vector_dim: m, threads: [8x32, 8x64], slice: 8x8, folded: true}
      - {vector_dim: m, threads: 4x128, slice: 4x16, folded: true, targets: nvidia}
      - &odd_single {vector_dim: k, threads: [1x128, 1x512], slice: 1x32, ragged: true}
      - &few_values {vector_dim: k, threads: 1x128, slice: 1x16}
      - &one_wave {vector_dim: k, threads: 1x64, slice: [1x16, 1x32], targets: cdna}
      - &short {vector_dim: m, threads: 8x32, slice: 4x8}

  # Backward, 16 bits.
  - algorithm: batchnorm_bwd/multiblock
    type: [f16, bf16]
    fn: [copy, scale, relu_grad]
    variants: &wide_core
      - {vector_dim: m, threads: 16x32, slice: 4x4}
      - {vector_dim: k, threads: 1x256, slice: 1x16, vector: 4, per_unit: 32}
      - {vector_dim: m, threads: 8x64, slice: 4x4, folded: true}
      - *odd_channels
  - algorithm: batchnorm_bwd/multiblock
    type: [f16, bf16]
    variants:
      - {vector_dim: m, threads: 8x64, slice: 8x4}
      - {vector_dim: m, threads: 16x32, slice: 8x4, channel_vector: 4}
      - {vector_dim: m, threads: 16x32, slice: 4x8}
      - {vector_dim: m, threads: [8x32, 4x64], slice: 8x4, per_unit: 2}
      - {vector_dim: k, threads: 1x256, slice: 1x32, per_unit: 32}
      - *small
      - *narrow
      - *odd_planes
      - *misaligned
      - *huge_m
      - *huge_k
  - {algorithm: batchnorm_bwd/single, type: [f16, bf16], variants: *single_core}
  - algorithm: batchnorm_bwd/single
    type: [f16, bf16]
    variants:
      - {vector_dim: k, threads: 1x256, slice: 1x32}
      - {vector_dim: k, threads: 1x1024, slice: 1x32, targets: nvidia}
      - {vector_dim: k, threads: [1x128, 1x512], slice: 1x52, vector: 4, targets: nvidia}
      - {vector_dim: k, threads: [1x128, 1x256], slice: 1x52, vector: 4, targets: cdna}
      - {vector_dim: m, threads: [8x32, 8x64], slice: 8x4, folded: true}
      - {vector_dim: m, threads: 4x128, slice: 4x8, folded: true, targets: nvidia}
      - *one_wave
      - *odd_single
      - *few_values
      - *short

  # 16-bit x with f32 gradients.
  - algorithm: batchnorm_bwd/multiblock
    type: f32
    x_type: [f16, bf16]
    fn: [copy, scale]
    variants: *wide_core

  # Models whose weights have 16 bits, and perhaps their statistics too.
  - algorithm: batchnorm_fwd/multiblock
    <<: &all_f16 {type: f16, scale_type: f16, stat_type: [f16, f32]}
    variants: *wide_core
  - algorithm: batchnorm_fwd/multiblock
    <<: &all_bf16 {type: bf16, scale_type: bf16, stat_type: [bf16, f32]}
    variants: *wide_core
  - {algorithm: batchnorm_bwd/multiblock, <<: *all_f16, grad_type: f16, variants: *wide_core}
  - {algorithm: batchnorm_bwd/multiblock, <<: *all_bf16, grad_type: bf16, variants: *wide_core}

  # f32.
  - {algorithm: batchnorm_fwd/multiblock, type: f32, fn: [copy, relu], variants: *wide_core}
  - {algorithm: batchnorm_bwd/multiblock, type: f32, fn: [copy, scale, relu_grad], variants: *wide_core}
  - algorithm: batchnorm_fwd/multiblock
    <<: &f32
      type: f32
      variants:
        - {vector_dim: m, threads: 8x32, slice: 4x4, per_unit: 2}
        - {<<: *narrow, slice: 4x4}
        - {<<: *odd_planes, slice: 1x16}
        - *misaligned
        - {<<: *huge_m, slice: 4x4}
        - {<<: *huge_k, slice: 1x16}
  - {algorithm: batchnorm_fwd/multiblock, type: f32, vector_dim: m, threads: 16x32, slice: 4x8}
  - {algorithm: batchnorm_bwd/multiblock, <<: *f32}
  - algorithm: batchnorm_fwd/single
    <<: &f32_single
      type: f32
      variants:
        - {vector_dim: k, threads: [1x128, 1x256, 1x512], slice: 1x28}
        - {vector_dim: m, threads: 4x64, slice: 4x8, folded: true}
        - {vector_dim: m, threads: 4x128, slice: 4x8, folded: true, targets: nvidia}
        - {<<: *one_wave, slice: 1x16}
        - {<<: *odd_single, slice: 1x16}
        - *short
  - {algorithm: batchnorm_bwd/single, <<: *f32_single}

  # f64.
  - algorithm: batchnorm_fwd/multiblock
    <<: &f64
      type: f64
      per_unit: 2
      variants:
        - {vector_dim: m, threads: 16x32, slice: 2x4}
        - {vector_dim: k, threads: 1x256, slice: 1x8, vector: [1, 2], per_unit: 8}
  - {algorithm: batchnorm_bwd/multiblock, <<: *f64}

  # Inference.
  - algorithm: batchnorm_infer/stream
    type: [f32, f16, bf16]
    fn: [copy, relu]
    variants: &stream_core
      - {vector_dim: m, threads: 16x16, slice: 4x8, per_unit: 8}
      - {vector_dim: k, threads: [1x256, 4x64], slice: 1x16, vector: 4}
      - {vector_dim: m, threads: 8x32, slice: 4x8, folded: true, per_unit: 8}
  - {algorithm: batchnorm_infer/stream, <<: *all_f16, stat_type: f16, variants: *stream_core}
  - {algorithm: batchnorm_infer/stream, <<: *all_bf16, stat_type: bf16, variants: *stream_core}
  - algorithm: batchnorm_infer/stream
    type: [f32, f16, bf16]
    variants: [*odd_planes, *odd_channels, *misaligned, *huge_m, *huge_k]
  - {algorithm: batchnorm_infer/stream, <<: *f64}
