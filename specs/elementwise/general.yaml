# These take any problem, so every function needs them on every target.
instances:
  - {algorithm: elementwise/general, fn: all}
  - {algorithm: elementwise/cpu_general, fn: all}
  # Those for casts to and from 4-bit types.
  - {algorithm: elementwise/nibbles_general}
  - {algorithm: elementwise/cpu_nibbles}
