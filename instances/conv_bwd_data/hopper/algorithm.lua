return require("conv.definitions").hopper("data")
