# yaml-language-server: $schema=../build/cumsum_generated/spec.schema.json
instances:
  - {algorithm: cumsum/general}
  - {algorithm: cumsum/block, type: [f32, f16, bf16], block: [64, 256]}

  - {algorithm: cumsum/cpu_general}
  - {algorithm: cumsum/cpu_simd, type: [f32, f16, bf16]}
