instances:
  - algorithm: attention_fwd/tiled
    variants:
      - {tile: 64x64, slice: 64, resident: 2, targets: nvidia}
      - {tile: 64x64, block: 128, resident: 2, targets: nvidia}
      - {tile: 32x64, resident: 2, targets: nvidia}
      - {tile: 64x64, slice: [64, 128], targets: amd}
      - {tile: 16x64, slice: [64, 128]}
      - {tile: 32x32, compute: f64, targets: nvidia}
      - {tile: 16x32, compute: f64, targets: amd}
  - algorithm: attention_bwd/tiled
    variants:
      - {tile: 64x64, slice: [64, 128]}
      - {tile: 32x64}
      - {tile: 32x32, compute: f64, targets: nvidia}
      - {tile: 16x32, compute: f64, targets: amd}
