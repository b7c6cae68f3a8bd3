instances:
  - algorithm: batchnorm_fwd/cpu_tiled
    <<: &forward
      vector_dim: [m, k]
      variants:
        - {type: [f32, f16, bf16], fn: [copy, relu]}
        - {type: f32, fn: [silu, add_relu]}
        - {type: f32, bypass_cache: true}
        - {type: f64}
  - {algorithm: batchnorm_infer/cpu_tiled, <<: *forward}

  - algorithm: batchnorm_bwd/cpu_tiled
    vector_dim: [m, k]
    variants:
      - {type: [f32, f16, bf16], fn: [copy, scale, relu_grad]}
      - {type: f32, bypass_cache: true}
      - {type: f32, x_type: [f16, bf16], fn: [copy, scale]}
      - {type: f64}
