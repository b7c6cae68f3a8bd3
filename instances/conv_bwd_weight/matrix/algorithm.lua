return require("conv.definitions").gathering("matrix", "weight")
