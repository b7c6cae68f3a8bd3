instances:
  - algorithm: attention_fwd/cpu_blocked
    variants: &tiles
      - {tile: 256x96}
      - {tile: 128x96, compute: f64}
  - {algorithm: attention_bwd/cpu_blocked, variants: *tiles}
  - {algorithm: attention_fwd/cpu_decode, type: [f32, f16, bf16], tile: 128x64}
