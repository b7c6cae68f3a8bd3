# These take any problem, so every function needs them on every target.
instances:
  - {algorithm: batchnorm_fwd/general, fn: all}
  - {algorithm: batchnorm_bwd/general, fn: all}
  - {algorithm: batchnorm_infer/general, fn: all}
  - {algorithm: batchnorm_fwd/cpu_general, fn: all}
  - {algorithm: batchnorm_bwd/cpu_general, fn: all}
  - {algorithm: batchnorm_infer/cpu_general, fn: all}
