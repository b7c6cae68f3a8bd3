return require("conv.definitions").gathering("tiled", "weight")
