# These take any problem.
instances:
  - {algorithm: pool_fwd/general}
  - {algorithm: pool_bwd/general}
  - {algorithm: pool_fwd/cpu_general}
  - {algorithm: pool_bwd/cpu_general}
