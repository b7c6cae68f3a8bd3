# The checked build has no sm_80, so its Hopper target gets these, and their planners run under the sanitizers.
instances:
  - algorithm: gemm/ampere
    <<: &hopper {targets: sm_90a, a_vector_dim: k, b_vector_dim: k, tile: 64x64x64}
    type: i8
    split: [false, true]
  - {algorithm: conv_fwd/ampere, <<: *hopper, type: bf16}
