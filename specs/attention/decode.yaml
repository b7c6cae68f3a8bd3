instances:
  - algorithm: attention_fwd/decode
    targets: nvidia
    type: [f16, bf16]
    stages: 3
    variants:
      - {head: 64x64, tile: 16x128, resident: 2}
      - {head: [96x96, 128x128], tile: 16x64, resident: 2}
      - {head: [64x64, 128x128], tile: 16x32, waves: 1x2, resident: 4}
      - {head: [192x128, 256x256], tile: 16x32, waves: 1x2, registers: false, resident: 2, stages: 2}
      - {head: 128x128, tile: 16x128, waves: 1x8, targets: hopper}
      - {head: 256x256, tile: 16x64, registers: false, targets: hopper}
  - algorithm: attention_fwd/decode
    targets: cdna
    cores: cdna
    type: [f16, bf16]
    variants:
      - {head: [64x64, 128x128], tile: 16x128}
      - {head: [64x64, 128x128], tile: 16x64, waves: 1x2}
      - {head: [192x128, 256x256], tile: 16x64, waves: 1x2}
  - algorithm: attention_fwd/decode
    targets: rdna
    cores: rdna
    type: [f16, bf16]
    variants:
      - {head: [64x64, 128x128], tile: 16x64}
      - {head: 192x128, tile: 16x64, registers: false}
