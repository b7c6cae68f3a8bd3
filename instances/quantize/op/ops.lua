return { "quantize" }
