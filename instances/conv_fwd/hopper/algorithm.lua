return require("conv.definitions").hopper("forward")
