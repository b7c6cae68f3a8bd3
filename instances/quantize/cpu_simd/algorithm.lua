return require("quantize.definitions").cpu(false)
