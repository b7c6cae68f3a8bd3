return require("conv.definitions").gathering("matrix", "forward")
