return require("conv.definitions").hopper("weight")
