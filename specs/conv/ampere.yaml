# For NVIDIA GPUs other than Hopper. Tiles of 96 rows often fill the last wave where 128 do not.
instances:
  - algorithm: conv_fwd/ampere
    <<: &halves {targets: ampere, type: [f16, bf16], resident: 2}
    epilogue: [copy, relu]
    a_vector_dim: k
    b_vector_dim: k
    variants:
      - {tile: 128x128x64}
      - {tile: 256x64x32, waves: 4x1, stages: 4}
      - &square {tile: 128x128x32}
      - &short {tile: 96x128x64}
      - &narrow {tile: 128x64x64}
      - &few {tile: 64x128x64, split: [false, true]}
      - &volume {tile: 96x128x32, stages: 4, axes: 3}
  - algorithm: conv_fwd/ampere
    <<: *halves
    a_vector_dim: k
    b_vector_dim: k
    variants: [{<<: *square, d_type: f32}, {type: f32, tf32: true, tile: 128x128x16, epilogue: [copy, relu]}]

  - algorithm: conv_bwd_data/ampere
    <<: *halves
    a_vector_dim: k
    b_vector_dim: n
    variants: [*square, *short, *narrow, *few, {tile: 128x64x32, stages: 4, axes: [2, 3]}]

  - algorithm: conv_bwd_weight/ampere
    <<: *halves
    a_vector_dim: m
    b_vector_dim: n
    split: true
    stages: 4
    variants:
      - {tile: 128x128x32, split: [false, true]}
      - {tile: 128x128x32, split: [false, true], d_type: f32}
      - {tile: 128x256x32, waves: 2x4, resident: 1}
      - {tile: 128x64x32, resident: 3, axes: [2, 3]}
      - {tile: 64x64x32, resident: 4}
