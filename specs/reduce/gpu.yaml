# Multiblock finishes in its first kernel where the rows are many, so it serves nearly every shape.
instances:
  - algorithm: reduce/multiblock
    fn: copy
    type: [f32, f16, bf16]
    kind: [sum, max, argmax, var, logsumexp, prod]
    variants:
      - {depth: 4, ragged: true, resident: 3}
      - {depth: 8, vector_dim: m, vector: 4, resident: 2}
      - {depth: 8, vector_dim: m, vector: 1}
      - {depth: 8, vector: 1, rank: 3, resident: 3}
  - algorithm: reduce/multiblock
    fn: copy
    type: [f32, f16, bf16]
    variants:
      - {kind: [sum, max], depth: 4}
      - {kind: [sum, max, var], depth: 4, rank: 2}
      - {kind: [sum, max], depth: 4, vector_dim: m, type: f32}
      - {kind: [sum, max], depth: 8, vector_dim: m, type: [f16, bf16], resident: 3}
      - {kind: sum, depth: 16, vector_dim: m, block: 128, resident: 4}
  - algorithm: reduce/multiblock
    fn: copy
    resident: 2
    variants:
      - {type: [f64, i64, i32, i8, u8, bool], kind: [sum, max], depth: 4, ragged: true}
      - {type: [f64, i64, i32, i8, u8, bool], kind: [sum, max], depth: 4, vector_dim: m}
      - {type: [f64, i64, i32, i8, u8, bool], kind: [sum, max, argmax], depth: 8, vector_dim: m, vector: 1}
      - {type: [f64, i64, i32, u8], kind: [sum, max], depth: 8, vector: 1, rank: 3}
      - {type: [f64, i64, i32], kind: [argmax, var], depth: 4, ragged: true}
      - {type: f64, kind: var, depth: 8, vector_dim: m, vector: 1}
      - {type: [i8, u8], kind: argmax, depth: 2, vector: 8, ragged: true}
  # Dot products along rows and down columns.
  - {algorithm: reduce/multiblock, fn: mul, type: [f32, f16, bf16], kind: sum, variants: [{depth: 2}, {depth: 4, vector_dim: m, resident: 3}]}
  # A few long rows in one launch, as when a token is picked.
  - {algorithm: reduce/block, targets: hopper, fn: copy, type: [f32, f16, bf16], kind: [sum, max, argmax], block: 512, depth: 4, cluster: 8}
