# These take any problem.
instances:
  - {algorithm: attention_fwd/general}
  - {algorithm: attention_bwd/general}
  - {algorithm: attention_fwd/cpu_general}
  - {algorithm: attention_bwd/cpu_general}
