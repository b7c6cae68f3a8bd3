return require("quantize.definitions").rows
