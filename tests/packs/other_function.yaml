functions:
  softsign_scale: {inputs: [x], scalars: [alpha], outputs: {y: alpha * x / (2 + abs(x))}, type: []}
