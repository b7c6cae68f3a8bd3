# These take any problem, so every function needs them on every target.
instances:
  - {algorithm: elementwise/general, fn: all}
  - {algorithm: elementwise/cpu_general, fn: all}
