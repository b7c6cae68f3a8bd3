return require("conv.definitions").gathering("tiled", "data")
