return require("conv.definitions").of("cpu_general", "forward")
