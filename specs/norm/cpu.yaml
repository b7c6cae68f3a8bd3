instances:
  - {algorithm: layernorm_fwd/cpu_simd, fn: [copy, relu, gelu]}
  - {algorithm: layernorm_bwd/cpu_simd}
  - {algorithm: rmsnorm_fwd/cpu_simd, fn: [copy, mul]}
  - {algorithm: rmsnorm_bwd/cpu_simd}
  - {algorithm: groupnorm_fwd/cpu_simd, fn: [copy, relu, silu]}
  - {algorithm: groupnorm_bwd/cpu_simd}
