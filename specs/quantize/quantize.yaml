instances:
  - {algorithm: quantize/general}
  - {algorithm: quantize/cpu_general}
  - {algorithm: quantize/cpu_simd}
  - algorithm: quantize/rows
    <<: &types
      type: [f32, f16, bf16]
      variants:
        - {y_type: [f8e4m3, f8e5m2, i8, i4, f4e2m1]}
        - {y_type: [f8e4m3fnuz, f8e5m2fnuz], targets: gfx942}
  - {algorithm: quantize/rows, <<: *types, type: [f16, bf16], block: 512, depth: 8}
  - {algorithm: quantize/two_pass, <<: *types}
