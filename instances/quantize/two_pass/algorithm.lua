return require("quantize.definitions").two_pass(false)
