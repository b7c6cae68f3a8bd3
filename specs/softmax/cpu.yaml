instances:
  - {algorithm: softmax_fwd/cpu_simd}
  - {algorithm: softmax_bwd/cpu_simd}
  - {algorithm: cross_entropy_fwd/cpu_simd}
  - {algorithm: cross_entropy_bwd/cpu_simd}
