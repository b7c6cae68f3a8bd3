return require("conv.definitions").of("general", "data")
