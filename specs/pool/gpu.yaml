instances:
  - algorithm: pool_fwd/direct
    type: [f32, f16, bf16]
    block: 128
    variants:
      - {kind: [max, avg], vector_dim: [c, w], taps: 2, resident: 8}
      - {targets: [hopper, amd], kind: [max, avg], vector_dim: [c, w], taps: 3, resident: 6}
      - {targets: ampere, kind: [max, avg], vector_dim: [c, w], taps: 3, resident: 4}
      - {kind: max, indices: true, vector_dim: [c, w], taps: [2, 3], resident: 5}
      - {kind: max, indices: true, indices_type: i32, vector_dim: [c, w], taps: 3, resident: 5}
      - {kind: [max, avg], vector_dim: c, vector: 1, taps: 3}
      - {kind: max, indices: true, vector_dim: c, vector: 1, taps: 3}
      - {type: [u8, i8], kind: max, vector_dim: [c, w], taps: 3}
      - {type: f64, kind: [max, avg], vector_dim: [c, w], taps: 2}
  - algorithm: pool_bwd/direct
    type: [f32, f16, bf16]
    block: 128
    taps: 1
    variants:
      - {kind: [max, avg], vector_dim: [c, w], patch: [1, 2], resident: 6}
      - {targets: [hopper, amd], kind: max, vector_dim: c, patch: 4, resident: 4}
      - {targets: ampere, kind: max, vector_dim: c, patch: 4, resident: 3}
      - {kind: max, indices_type: i32, vector_dim: [c, w], resident: 6}
      - {kind: [max, avg], vector_dim: c, vector: 1, patch: 1}
      - {type: f64, kind: [max, avg], vector_dim: [c, w]}
