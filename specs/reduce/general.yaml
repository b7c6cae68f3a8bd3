# These take any problem, so every function needs them on every target.
instances:
  - {algorithm: reduce/general, fn: all}
  - {algorithm: reduce/cpu_general, fn: all}
