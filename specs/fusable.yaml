# What `{fuse: FUNCTION, into: OP}` builds: a few tiles that cover all sizes between them, and leave
# registers for a function. They build nothing by themselves.
fusable:
  - algorithm: gemm/hopper
    <<: &halves {type: [f16, bf16], a_vector_dim: [m, k], b_vector_dim: [n, k]}
    variants:
      - {tile: 128x192x64, cluster: 2x1x1}
      - {tile: 128x64x64}
      - {tile: 128x64x64, resident: 2, store: direct} # for any layout of the function's inputs
      - {tile: 64x128x64, resident: 2, split: true}
      - {tile: 32x64x128, a_vector_dim: k}
  - algorithm: gemm/ampere
    <<: *halves
    targets: ampere
    resident: 2
    variants: [{tile: 128x128x32}, {tile: 64x64x64, stages: 5}]
  - algorithm: gemm/matrix
    <<: *halves
    resident: 2
    variants:
      - {targets: amd, lanes: [32, 64], tile: 128x128x32, waves: 2x4}
      - {targets: cdna, lanes: 64, tile: 64x64x64}
      - {targets: rdna, tile: 64x64x64, waves: 2x4}
  - algorithm: gemm/amd
    <<: *halves
    a_vector_dim: k
    variants:
      - {targets: [cdna2, cdna3, cdna4], lanes: 64, tile: 256x128x64}
      - {targets: cdna1, lanes: 64, tile: 128x128x64, resident: 2}
      - {targets: rdna, tile: 128x128x64, waves: 2x4}
  - {algorithm: gemm/tiled, <<: *halves, type: f32, tile: 128x64x16, block: 128, resident: 3}
  - {algorithm: gemm/skinny, type: [f32, f16, bf16], b_vector_dim: [n, k], tile: 4x64, resident: 2, split: true}

  - algorithm: conv_fwd/hopper
    type: [f16, bf16]
    variants:
      - {tile: 128x128x64, cluster: 2x1x1}
      - {tile: 128x64x64, resident: 2, store: direct}
  - algorithm: conv_fwd/matrix
    <<: &channels_last {a_vector_dim: k, b_vector_dim: k, resident: 2}
    type: [f16, bf16]
    targets: amd
    lanes: [32, 64]
    variants: [{tile: 128x128x32, waves: 2x4}, {tile: 128x64x32}]
  - algorithm: conv_fwd/ampere
    <<: *channels_last
    type: [f16, bf16]
    targets: ampere
    variants: [{tile: 128x128x32}, {tile: 128x64x64}]
  - algorithm: conv_fwd/amd
    <<: *channels_last
    type: [f16, bf16]
    variants:
      - {targets: cdna, lanes: 64, tile: 128x128x64}
      - {targets: rdna, tile: 128x64x64, waves: 4x2}
  - algorithm: conv_fwd/halo
    type: [f16, bf16]
    targets: nvidia
    variants:
      - {tile: 256x32x32, waves: 8x1, resident: 2}
      - {packed: true, tile: 128x64x16, waves: 2x4, resident: 2}
  - {algorithm: conv_fwd/tiled, <<: *channels_last, type: f32, tile: 128x64x16}
  - {algorithm: conv_fwd/depthwise, type: [f32, f16, bf16], vector: 4, strip: 4, taps: [3, 5], step: [1, 2], resident: 2}

  - algorithm: gemm/cpu_packed
    sum_type: f32
    tile: 1024x192x256
    variants: [{targets: [generic, x86-64-v3], micro: 4x3}, {targets: x86-64-v4, micro: 6x4}]
  - {algorithm: gemm/cpu_dot, <<: &amx {targets: amx, instructions: amx, type: bf16, micro: 32x2}, tile: 1024x256x512}
  - algorithm: gemm/cpu_skinny
    type: [f32, f16, bf16]
    variants: [{b_vector_dim: n, micro: 6x2, lines: 16}, {b_vector_dim: k, micro: 4x3}]
  - algorithm: conv_fwd/cpu_packed
    sum_type: f32
    variants:
      - {targets: [generic, x86-64-v3], micro: 6x2, tile: 192x128x256}
      - {targets: x86-64-v4, micro: 6x4, tile: 384x128x256}
  - {algorithm: conv_fwd/cpu_dot, <<: *amx, tile: 1024x256x1024}
  - {algorithm: conv_fwd/cpu_depthwise, groups: [32, 128]}
  - {algorithm: conv_fwd/cpu_sliding, targets: [x86-64-v3, x86-64-v4]}
