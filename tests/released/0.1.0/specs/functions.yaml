# Fused functions. `type` lists what `fn: all` builds tuned instances for (by default f32, f16 and
# bf16); every other mix of types runs on the function's general instance.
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
    outputs:
      y: 0.5 * x * (1 + erf(x * 0.7071067811865476))

  gelu_tanh:
    inputs: [x]
    outputs:
      y: 0.5 * x * (1 + tanh(0.7978845608028654 * x * (1 + 0.044715 * x * x)))

  add:
    inputs: [a, b]
    outputs: {y: a + b}
    type: [f64, f32, f16, bf16, i32, i8]

  mul:
    inputs: [a, b]
    outputs: {y: a * b}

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

  # Fused on BatchNorm's dy, with y the forward pass's result.
  relu_grad:
    inputs: [dy, y]
    outputs:
      dx: where(y > 0, dy, 0)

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
    outputs:
      y: 0.5 * (x + bias) * (1 + erf((x + bias) * 0.7071067811865476))
    type: []
