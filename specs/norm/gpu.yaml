# How a row is shared out is settled for each problem, so a few sizes of block and slice serve every
# length. Few rows take the shallow slices, and rows that no block holds take multiblock.
instances:
  - &forward
    algorithm: layernorm_fwd/block
    fn: copy
    type: [f32, f16, bf16]
    variants:
      - {block: 128, depth: 4}
      - {block: 256, depth: 8, resident: 3}
      - {block: 512, depth: 2}
      - {block: 256, depth: 4, ragged: true}
      - {block: 512, depth: 8, ragged: true, resident: 1}
      - {block: 256, depth: 8, vector_dim: m, resident: 2}
      - {block: 256, depth: 8, vector_dim: m, vector: 1, reread: true}
      - {block: 256, depth: 8, vector: 1, rank: 2, reread: true}
      - {block: 128, depth: 4, residual: true}
      - {block: 512, depth: 2, residual: true}
      - {block: 512, depth: 4, residual: true, resident: 1}
      - {block: 256, depth: 4, vector: 1, residual: true, reread: true}
  - {<<: *forward, algorithm: rmsnorm_fwd/block}
  # Mixed precision: f32 parameters, an f32 input, or an f32 residual stream.
  - &mixed_forward
    algorithm: layernorm_fwd/block
    fn: copy
    type: [f16, bf16]
    block: [128, 512]
    depth: 4
    variants:
      - {scale_type: f32}
      - {x_type: f32, scale_type: f32}
      - {scale_type: f32, ragged: true, block: 256, resident: 3}
      - {scale_type: f32, vector_dim: m, block: 256, depth: 8, resident: 2}
      - {scale_type: f32, vector_dim: m, vector: 1, block: 256, depth: 8, reread: true}
      - {residual: true, scale_type: f32, block: 256}
      - {residual: true, scale_type: f32, block: 256, vector: 1, reread: true}
      - {residual: true, residual_type: f32, depth: 2}
      - {residual: true, residual_type: f32, block: 256, vector: 1, reread: true}
      - {residual: true, residual_type: f32, scale_type: f32, block: 256, vector: 1, reread: true}
      - {residual: true, residual_type: f32, scale_type: f32, block: 256, resident: 2}
      # Autocast's results are f32, where no product reads them.
      - {scale_type: f32, y_type: f32, vector: 8, block: 256, resident: 2}
      - {residual: true, residual_type: f32, scale_type: f32, y_type: f32, vector: 8, block: 256, resident: 2}
  - {<<: *mixed_forward, algorithm: rmsnorm_fwd/block}
  - &long_forward
    algorithm: layernorm_fwd/multiblock
    fn: copy
    type: [f64, f32, f16, bf16]
    depth: 4
    resident: 2
    variants:
      - {ragged: true}
      - {vector_dim: m}
      - {vector_dim: m, vector: 1, depth: 8}
      - {type: [f32, f16, bf16], ragged: true, residual: true}
      - {type: [f16, bf16], scale_type: f32, ragged: true}
      - {type: [f16, bf16], scale_type: f32, vector_dim: m}
  - {<<: *long_forward, algorithm: rmsnorm_fwd/multiblock}
  - {algorithm: layernorm_fwd/block, fn: copy, type: f64, depth: 8, resident: 2}
  - {algorithm: rmsnorm_fwd/block, fn: copy, type: f64, depth: 8, resident: 2}

  - &backward
    algorithm: layernorm_bwd/block
    type: [f32, f16, bf16]
    variants:
      - {targets: nvidia, prefetch: true, block: 256, depth: [3, 4], resident: 2}
      - {targets: hopper, prefetch: true, block: 512, depth: 4, resident: 1}
      - {targets: ampere, prefetch: true, block: 512, depth: 3, resident: 1}
      - {targets: nvidia, prefetch: true, block: 512, depth: 2, resident: 1, dsum: true}
      - {targets: nvidia, prefetch: true, ragged: true, block: 256, depth: 2, resident: 2, dsum: [false, true]}
      - {targets: hopper, prefetch: true, ragged: true, block: 512, depth: 3, resident: 1}
      - {targets: amd, ragged: true, block: 512, depth: 2, resident: 1, dsum: [false, true]}
      - {targets: amd, block: 256, depth: [2, 4], resident: 2}
      - {targets: amd, block: 512, depth: 4, resident: 1}
      - {targets: amd, block: 512, depth: 2, resident: 1, dsum: true}
      - {block: 256, depth: 8, vector_dim: m, vector: 4, resident: 2}
      - {block: 512, depth: 8, vector: 1, resident: 1, dsum: [false, true]}
  - {<<: *backward, algorithm: rmsnorm_bwd/block}
  - &mixed_backward
    algorithm: layernorm_bwd/block
    type: [f16, bf16]
    scale_type: f32
    resident: 1
    block: 512
    variants:
      - {targets: hopper, prefetch: true, depth: 3}
      - {targets: ampere, prefetch: true, depth: 2}
      - {targets: nvidia, prefetch: true, depth: 2, x_type: f32, dx_type: f32, vector: 8}
      - {targets: nvidia, prefetch: true, depth: 2, dsum: true}
      - {targets: nvidia, prefetch: true, depth: 2, x_type: f32, dx_type: f32, dsum: true}
      - {targets: nvidia, prefetch: true, depth: 2, dy_type: f32}
      - {targets: hopper, prefetch: true, ragged: true, depth: 2}
      - {depth: 8, vector: 1}
      - {targets: amd, depth: 3}
      - {targets: amd, depth: 2, x_type: f32, dx_type: f32, vector: 8}
      - {targets: amd, depth: 2, x_type: f32, dx_type: f32, dsum: true}
      - {targets: amd, depth: 2, dy_type: f32}
  - {<<: *mixed_backward, algorithm: rmsnorm_bwd/block}
  - &long_backward
    algorithm: layernorm_bwd/multiblock
    type: [f32, f16, bf16]
    resident: 2
    variants:
      - {depth: 2, dsum: [false, true]}
      - {depth: 8, vector: 1, rank: 2}
      - {depth: 8, vector: 1, dsum: [false, true]}
      - {depth: 8, vector_dim: m, vector: 4}
      - {depth: 8, vector_dim: m, vector: 1}
      - {type: [f16, bf16], scale_type: f32, depth: 2}
      - {type: [f16, bf16], scale_type: f32, depth: 8, vector_dim: m, vector: 1}
      - {type: f64, depth: 4}
  - {<<: *long_backward, algorithm: rmsnorm_bwd/multiblock}

  - algorithm: groupnorm_fwd/multiblock
    fn: [copy, silu]
    type: [f32, f16, bf16]
    depth: 8
    variants:
      - {resident: 3}
      - {depth: 4, ragged: true, resident: 3}
      - {vector_dim: m, vector: 4, resident: 3}
      - {vector: 1, rank: 2}
      - {vector_dim: m, vector: 1}
  - algorithm: groupnorm_bwd/multiblock
    type: [f32, f16, bf16]
    variants:
      - {depth: 4, resident: 3}
      - {depth: 4, ragged: true, resident: 2}
      - {depth: 4, vector_dim: m, vector: 4, resident: 3}
      - {depth: 8, vector: 1, rank: 2, resident: 3}
      - {depth: 8, vector_dim: m, vector: 1}
  - {algorithm: groupnorm_fwd/multiblock, fn: copy, type: f64, depth: 4, vector_dim: [k, m], resident: 2}
  - {algorithm: groupnorm_bwd/multiblock, type: f64, depth: 2, vector_dim: [k, m], resident: 2}
  # One launch, for small images.
  - algorithm: groupnorm_fwd/block
    fn: [copy, silu]
    type: [f16, bf16]
    vector_dim: m
    vector: 4
    block: 512
    depth: 12
    resident: 1
    variants: &with_clusters [{targets: hopper, cluster: 8}, {targets: [ampere, amd]}]
  - {algorithm: groupnorm_bwd/block, type: [f16, bf16], vector_dim: m, vector: 4, block: 512, depth: 12, resident: 1, variants: *with_clusters}
