# These take any problem, so the forward pass needs them for every epilogue, on every target.
instances:
  - {algorithm: conv_fwd/general, epilogue: all}
  - {algorithm: conv_bwd_data/general}
  - {algorithm: conv_bwd_weight/general}
  - {algorithm: conv_fwd/cpu_general, epilogue: all}
  - {algorithm: conv_bwd_data/cpu_general}
  - {algorithm: conv_bwd_weight/cpu_general}
