instances:
  - algorithm: elementwise/stream
    fn: all
  - algorithm: elementwise/tiled
    fn: all
  - algorithm: elementwise/ragged
    fn: all
