# As a pack may have it that was written before Kiln shipped a silu.
functions:
  silu: {inputs: [x], scalars: [beta], outputs: {y: x * sigmoid(beta * x)}, type: []}
