# Casts to and from fp8 and the 4-bit types. gfx942 has the fnuz forms, and other GPUs have OCP's.
instances:
  - algorithm: elementwise/stream
    <<: &fp8
      fn: copy
      type: [f32, f16, bf16]
      variants:
        - {y_type: [f8e4m3, f8e5m2]}
        - {x_type: [f8e4m3, f8e5m2]}
        - {y_type: [f8e4m3fnuz, f8e5m2fnuz], targets: [gfx942]}
        - {x_type: [f8e4m3fnuz, f8e5m2fnuz], targets: [gfx942]}
    elements: 16
    rank: [1, 4]
  - {algorithm: elementwise/tiled, <<: *fp8, type: bf16}
  - {algorithm: elementwise/tiled, fn: copy, type: [f8e4m3, f8e5m2], tile: 128x64}
  - {algorithm: elementwise/nibbles, x_type: &wide [f32, f16, bf16, i8], y_type: &nibbles [i4, u4, f4e2m1]}
  - {algorithm: elementwise/nibbles, x_type: *nibbles, y_type: *wide}
