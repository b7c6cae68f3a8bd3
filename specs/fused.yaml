# The functions that models fuse most. Any other function, type or layout runs as a chain, until a
# spec or `kiln suggest` adds it.
instances:
  - fuse: &linear [relu, silu, gelu, gelu_tanh, add, silu_mul, bias_silu, bias_gelu_tanh]
    into: [gemm/amd, gemm/ampere, gemm/matrix]
    a_vector_dim: k
  - {fuse: *linear, into: gemm/hopper, a_vector_dim: k, tile: 128x192x64}
  - {fuse: *linear, into: [gemm/cpu_packed, gemm/cpu_dot]}

  # Convolution has ReLU in its own specs, and a bias of its own.
  - {fuse: &conv [silu, gelu, add, add_relu], into: conv_fwd/hopper, store: tma}
  - {fuse: *conv, into: [conv_fwd/amd, conv_fwd/ampere, conv_fwd/matrix, conv_fwd/halo, conv_fwd/cpu_packed, conv_fwd/cpu_dot]}
  - {fuse: silu, into: [conv_fwd/depthwise, conv_fwd/cpu_depthwise], type: [f16, bf16]}

  # BatchNorm has ReLU in its own specs.
  - algorithm: batchnorm_fwd/multiblock
    type: [f16, bf16]
    fn: &norm [silu, add_relu]
    variants:
      - {vector_dim: m, threads: 16x32, slice: 4x8, per_unit: 2}
      - {vector_dim: k, threads: 1x256, slice: 1x16, vector: 4, per_unit: 32}
  - algorithm: batchnorm_infer/stream
    type: [f16, bf16]
    fn: *norm
    variants:
      - {vector_dim: m, threads: 16x16, slice: 4x8, per_unit: 8}
      - {vector_dim: k, threads: 1x256, slice: 1x16, vector: 4}

  # Tiles that have registers for these functions, though not for every one.
  - algorithm: gemm/hopper
    type: &halves [f16, bf16]
    a_vector_dim: k
    b_vector_dim: [n, k]
    variants:
      - {tile: 128x128x64, epilogue: *linear}
      - {tile: 128x256x64, cluster: 2x1x1, epilogue: [relu, silu, gelu, add]}
  - {algorithm: conv_fwd/hopper, type: *halves, tile: 128x256x64, cluster: 2x1x1, epilogue: *conv}
