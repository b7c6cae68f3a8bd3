return require("conv.definitions").of("general", "forward")
