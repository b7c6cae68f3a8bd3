instances:
  - {algorithm: pool_fwd/cpu_simd}
  - {algorithm: pool_bwd/cpu_simd}
