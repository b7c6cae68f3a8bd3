# A head size between two of these runs on the larger. Clusters serve long sequences, and the sizes
# that 16 does not divide, for which the L2 cache's bandwidth is the limit.
instances:
  - algorithm: attention_fwd/hopper
    type: [f16, bf16]
    variants:
      - {head: [32x32, 64x64], tile: 192x128, row_stages: 2}
      - {head: 64x64, tile: [128x128, 192x80], registers: true}
      - {head: 64x64, tile: 128x208, row_stages: 2}
      - {head: [80x80, 96x96, 128x128], tile: 128x128, registers: true, cluster: [1, 2]}
      - {head: 48x48, tile: 128x128, registers: true, cluster: 2}
      - {head: 128x128, tile: 128x80, registers: true}
      - {head: [160x160, 192x192], tile: 128x96}
      - {head: 192x128, tile: 128x128}
      - {head: 256x256, tile: [128x64, 128x80]}
      - {head: 64x64, tile: 128x128, row_stages: 2, score_mod: true}
      - {head: 128x128, tile: [128x64, 128x96], score_mod: true}
      - {head: 192x192, tile: 128x64, score_mod: true}
      - {head: 256x256, tile: 128x48, score_mod: true}
  - algorithm: attention_bwd/hopper
    type: [f16, bf16]
    variants:
      - {head: [32x32, 64x64], tile: 128x128, row_stages: 2}
      - {head: 64x64, tile: [128x112, 128x80], row_stages: 2}
      - {head: 48x48, tile: 128x128, row_stages: 2, cluster: 2}
      - {head: 80x80, tile: 128x128, key_tile: 128x96, cluster: [1, 2]}
      - {head: 96x96, tile: 128x128, key_tile: 128x80}
      - {head: 128x128, tile: 128x64, registers: true}
      - {head: 128x128, tile: 128x128, key_tile: 128x64}
      - {head: 128x128, tile: 128x64, cluster: 2}
      - {head: 192x128, tile: 128x64, key_tile: 128x32}
      - {head: 192x192, tile: 128x64, apart: true}
      - {head: 256x256, tile: 128x48, apart: true}
      - {head: 64x64, tile: 128x64, row_stages: 2, score_mod: true}
      - {head: 128x128, tile: 128x64, key_tile: 128x48, score_mod: true}
      - {head: [192x192, 256x256], tile: 128x32, apart: true, score_mod: true}
