# How a row is shared out is settled for each problem, so a few sizes of block and slice serve every
# length. The longest rows take a cluster, or else multiblock.
instances:
  - algorithm: softmax_fwd/block
    type: [f32, f16, bf16]
    variants:
      - {block: 128, depth: 4, ragged: [false, true]}
      - {targets: hopper, block: 256, depth: 8, cluster: 8}
      - {targets: hopper, block: 512, depth: 8, cluster: 8, ragged: true, resident: 1}
      - {targets: hopper, type: f32, block: 256, depth: 20, cluster: 8, resident: 2}
      - {targets: [ampere, amd], block: 512, depth: 8, ragged: true, resident: 1}
      - {depth: 8, vector_dim: m, resident: 2}
      - {depth: 8, vector_dim: m, vector: 1, reread: true}
      - {depth: 8, vector: 1, rank: 2, reread: true}
      - {depth: 4, mask: true, ragged: true, resident: 3}
      - {depth: 4, mask: true, ragged: true, resident: 3, mask_type: bool}
      - {depth: 8, mask: true, vector_dim: m, vector: 1, reread: true}
      - {depth: 8, mask: true, vector_dim: m, vector: 1, reread: true, mask_type: bool}
      - {type: [f16, bf16], depth: 4, ragged: true, y_type: f32, resident: 3}
      - {type: [f16, bf16], depth: 4, ragged: true, x_type: f32, resident: 3}
      - {type: f64, depth: 8, resident: 2}
  - algorithm: softmax_bwd/block
    type: [f32, f16, bf16]
    variants:
      - {block: 128, depth: 4, ragged: [false, true]}
      - {targets: hopper, block: 512, depth: 4, cluster: 8}
      - {targets: hopper, block: 512, depth: 8, cluster: 8, ragged: true, resident: 1}
      - {targets: [ampere, amd], block: 512, depth: 4, ragged: true, resident: 1}
      - {depth: 4, vector_dim: m, resident: 2}
      - {depth: 8, vector_dim: m, vector: 1, reread: true}
      - {targets: [hopper, amd], depth: 8, vector: 1, rank: 2, reread: true}
      - {targets: ampere, depth: 8, vector: 1, rank: 2, reread: true, resident: 3}
      - {type: f64, depth: 4, resident: 2}
  - &long
    algorithm: softmax_fwd/multiblock
    type: [f64, f32, f16, bf16]
    depth: 4
    resident: 2
    variants: [{ragged: true}, {vector_dim: m}, {vector_dim: m, vector: 1, depth: 8}]
  - {<<: *long, algorithm: softmax_bwd/multiblock}
  - {algorithm: softmax_fwd/multiblock, type: [f32, f16, bf16], depth: 4, resident: 2, ragged: true, mask: true, variants: [{}, {mask_type: bool}]}

  - algorithm: cross_entropy_fwd/block
    type: [f32, f16, bf16]
    variants:
      - {targets: hopper, block: 128, depth: 4, ragged: true, cluster: 8, resident: 7}
      - {targets: [ampere, amd], block: 128, depth: 4, ragged: true, resident: 7}
      - {depth: 8, vector_dim: m, resident: 2}
      - {depth: 8, vector_dim: m, vector: 1}
  - {<<: *long, algorithm: cross_entropy_fwd/multiblock}
  - algorithm: cross_entropy_bwd/block
    type: [f32, f16, bf16]
    variants:
      - {block: 128, depth: 4, ragged: true}
      - {depth: 4, vector_dim: m, resident: 3}
      - {depth: 8, vector_dim: m, vector: 1}
      - {type: f64, depth: 4, ragged: true, resident: 2}
