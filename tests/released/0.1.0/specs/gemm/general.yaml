# These take any problem, so every epilogue needs them on every target.
instances:
  - {algorithm: gemm/general, epilogue: all}
  - {algorithm: gemm/cpu_general, epilogue: all}
