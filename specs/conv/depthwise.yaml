instances:
  - algorithm: conv_fwd/depthwise
    epilogue: &fused [copy, relu]
    variants: &windows
      # Channels last.
      - {type: &halves [f16, bf16], vector: 8, strip: 4, taps: 3, step: [1, 2], resident: 2}
      - {type: *halves, vector: 4, strip: 4, taps: 3, step: [1, 2], resident: 3}
      - {type: *halves, vector: 4, strip: 8, taps: [3, 5, 7], resident: 2}
      - {type: f32, vector: 4, strip: 4, taps: 3, resident: 3}
      - {type: f32, vector: 4, strip: 8, taps: [3, 5], resident: 2}
      - {type: &all [f16, bf16, f32], vector: 4, strip: 4, taps: 5, step: 2, resident: 2}
      - {type: *all, vector: 4, strip: 4, taps: 1, resident: 4}
      # Any order, and narrow groups.
      - {type: *all, vector: 1, strip: 8, taps: [1, 3, 7], resident: 4}
      - {type: *all, vector: 1, strip: 8, taps: 3, step: 2, resident: 3}
  - {algorithm: conv_bwd_data/depthwise, variants: *windows}
  - {algorithm: conv_bwd_weight/depthwise, variants: *windows}

  # The widest windows of f32 fill the registers, each direction in its own way.
  - algorithm: conv_fwd/depthwise
    <<: &f32 {type: f32, vector: 4, resident: 2}
    epilogue: *fused
    variants: [&wide {strip: 8, taps: 7}, &strided {strip: 4, taps: 3, step: 2}]
  - {algorithm: conv_bwd_data/depthwise, <<: [*f32, *wide]}
  - {algorithm: conv_bwd_weight/depthwise, <<: *f32, resident: 3, variants: [{<<: *wide, block: 128}, *strided]}

  # An f32 result: dw in mixed-precision training, or what a chain's last pass reads.
  - algorithm: conv_fwd/depthwise
    <<: &widened {type: *halves, d_type: f32}
    variants: &few
      - {vector: 4, strip: 8, taps: 5, resident: 2}
      - {vector: 4, strip: 4, taps: 1, resident: 4}
      - {vector: 1, strip: 8, taps: 1, resident: 4}
  - {algorithm: conv_bwd_data/depthwise, <<: *widened, variants: *few}
  - {algorithm: conv_bwd_weight/depthwise, <<: *widened, variants: *few}

  - {algorithm: conv_fwd/cpu_depthwise, epilogue: [copy, relu], groups: &groups [32, 128]}
  - {algorithm: conv_bwd_data/cpu_depthwise, groups: *groups}
  - {algorithm: conv_bwd_weight/cpu_depthwise, groups: *groups}
