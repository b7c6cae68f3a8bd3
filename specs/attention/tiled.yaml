instances:
  - algorithm: attention_fwd/tiled
    variants:
      - {tile: 64x64, slice: 64, resident: 2, targets: nvidia}
      - {tile: 32x64, slice: 128, resident: 2, targets: nvidia}
      - {tile: 64x64, slice: [64, 128], block: 128, resident: 2, targets: nvidia}
      - {tile: 64x64, slice: [64, 128]}
      - {tile: 16x64, slice: [64, 128]}
      - {tile: 32x32, compute: f64}
  - algorithm: attention_bwd/tiled
    variants:
      - {tile: [64x64, 32x64], slice: [64, 128]}
      - {tile: 32x32, compute: f64}
