# Every operation of the expression grammar. With no types listed, only general instances are built.
functions:
  test_math:
    inputs: [x]
    outputs:
      e: exp(x)
      e1: expm1(x)
      l: log(x)
      l1: log1p(x)
      t: tanh(x)
      r: erf(x)
      q: sqrt(x)
    type: []

  test_activations:
    inputs: [x]
    outputs:
      s: sigmoid(x)
      si: silu(x)
      g: gelu(x)
      gt: gelu_tanh(x)
      ds: dsilu(x)
      dg: dgelu(x)
    type: []

  test_pow:
    inputs: [a, b]
    outputs: {y: "pow(a, b)", quotient: a / b, r: rsqrt(a)}
    type: []

  test_steps:
    inputs: [a, b]
    scalars: [limit]
    outputs:
      rounded: floor(a) + 3 * ceil(b) - round(-a)
      order: (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) + 32 * (a != b)
      chosen: where(a > 0, min(a, b), max(abs(a), b))
      clamped: clamp(a, limit, -limit)
      precedence: a - b - 2 * -a * (b + 1)
    type: []
