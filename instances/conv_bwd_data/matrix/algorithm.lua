return require("conv.definitions").gathering("matrix", "data")
