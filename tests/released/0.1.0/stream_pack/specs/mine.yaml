instances:
  - {algorithm: elementwise/own, fn: relu, type: f16}
  - {algorithm: elementwise/own, fn: add, type: f32, elements: 8, rank: 3, gather: true, index: 64}
