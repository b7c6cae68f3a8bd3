return require("conv.definitions").of("general", "weight")
