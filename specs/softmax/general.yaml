# These take any problem.
instances:
  - {algorithm: softmax_fwd/general}
  - {algorithm: softmax_bwd/general}
  - {algorithm: cross_entropy_fwd/general}
  - {algorithm: cross_entropy_bwd/general}
  - {algorithm: softmax_fwd/cpu_general}
  - {algorithm: softmax_bwd/cpu_general}
  - {algorithm: cross_entropy_fwd/cpu_general}
  - {algorithm: cross_entropy_bwd/cpu_general}
