# Fused functions. `type` lists what `fn: all` builds tuned instances for (by default f32, f16 and
# bf16); every other mix of types runs on the function's general instance.
#
# A function that an earlier release lacked is `replaceable`: users may have their own of that name.
functions:
  copy:
    inputs: [x]
    outputs: {y: x}
    type: [f64, f32, f16, bf16, i8] # those for f32 also take i32

  scale:
    inputs: [x]
    scalars: [alpha]
    outputs: {y: alpha * x}
    type: [f64, f32, f16, bf16]

  # Three steps, in this order: `unary` on each input, then `scale`, then the outputs.
  square_scale:
    inputs: [x]
    scalars: [alpha]
    unary: x * x
    scale: alpha
    outputs: {y: x}

  relu:
    inputs: [x]
    outputs:
      y: max(x, 0)

  gelu:
    inputs: [x]
    outputs: {y: gelu(x)}

  gelu_tanh:
    inputs: [x]
    outputs: {y: gelu_tanh(x)}

  silu:
    replaceable: true
    inputs: [x]
    outputs: {y: silu(x)}

  sigmoid:
    replaceable: true
    inputs: [x]
    outputs: {y: sigmoid(x)}

  tanh:
    replaceable: true
    inputs: [x]
    outputs: {y: tanh(x)}

  add:
    inputs: [a, b]
    outputs: {y: a + b}
    type: [f64, f32, f16, bf16, i32, i8]

  sub:
    replaceable: true
    inputs: [a, b]
    outputs: {y: a - b}

  mul:
    inputs: [a, b]
    outputs: {y: a * b}

  div:
    replaceable: true
    inputs: [a, b]
    outputs: {y: a / b}

  axpby:
    inputs: [a, b]
    scalars: [alpha, beta]
    outputs: {y: alpha * a + beta * b}

  fma:
    inputs: [a, b, c]
    outputs: {y: a * b + c}

  sum_diff:
    inputs: [a, b]
    outputs: {sum: a + b, diff: a - b}

  add_relu:
    replaceable: true
    inputs: [a, b]
    outputs:
      y: max(a + b, 0)

  # The gates of SwiGLU and GEGLU.
  silu_mul:
    replaceable: true
    inputs: [a, b]
    outputs: {y: silu(a) * b}

  gelu_mul:
    replaceable: true
    inputs: [a, b]
    outputs: {y: gelu(a) * b}

  # Rotary position embedding: it turns each pair (x0, x1) by an angle.
  rope:
    replaceable: true
    inputs: [x0, x1, cos, sin]
    outputs:
      y0: x0 * cos - x1 * sin
      y1: x0 * sin + x1 * cos

  # Fused on BatchNorm's dy, with y the forward pass's result.
  relu_grad:
    inputs: [dy, y]
    outputs:
      dx: where(y > 0, dy, 0)

  # With x the forward pass's input.
  gelu_grad:
    replaceable: true
    inputs: [dy, x]
    outputs: {dx: dy * dgelu(x)}

  silu_grad:
    replaceable: true
    inputs: [dy, x]
    outputs: {dx: dy * dsilu(x)}

  # Epilogues, with x the product. On their own they run on the general instance.
  bias:
    inputs: [x, bias]
    outputs: {y: x + bias}
    type: []

  bias_relu:
    inputs: [x, bias]
    outputs:
      y: max(x + bias, 0)
    type: []

  bias_gelu:
    inputs: [x, bias]
    outputs: {y: gelu(x + bias)}
    type: []

  bias_silu:
    replaceable: true
    inputs: [x, bias]
    outputs: {y: silu(x + bias)}
    type: []

  bias_gelu_tanh:
    replaceable: true
    inputs: [x, bias]
    outputs: {y: gelu_tanh(x + bias)}
    type: []
