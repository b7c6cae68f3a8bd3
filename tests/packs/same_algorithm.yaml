instances:
  - {algorithm: elementwise/cpu_flat, fn: add, unroll: [1, 2]}
