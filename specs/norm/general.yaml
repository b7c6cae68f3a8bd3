# These take any problem, so every function needs them on every target.
instances:
  - {algorithm: layernorm_fwd/general, fn: all}
  - {algorithm: layernorm_bwd/general}
  - {algorithm: rmsnorm_fwd/general, fn: all}
  - {algorithm: rmsnorm_bwd/general}
  - {algorithm: groupnorm_fwd/general, fn: all}
  - {algorithm: groupnorm_bwd/general}
  - {algorithm: layernorm_fwd/cpu_general, fn: all}
  - {algorithm: layernorm_bwd/cpu_general}
  - {algorithm: rmsnorm_fwd/cpu_general, fn: all}
  - {algorithm: rmsnorm_bwd/cpu_general}
  - {algorithm: groupnorm_fwd/cpu_general, fn: all}
  - {algorithm: groupnorm_bwd/cpu_general}
