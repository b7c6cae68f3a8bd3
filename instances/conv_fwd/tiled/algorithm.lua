return require("conv.definitions").gathering("tiled", "forward")
