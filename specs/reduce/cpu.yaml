instances:
  - {algorithm: reduce/cpu_simd, fn: [copy, mul, sub]}
