instances:
  - algorithm: elementwise/cpu_stream
    fn: all
  - algorithm: elementwise/cpu_tiled
    fn: all
