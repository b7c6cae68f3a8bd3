return require("conv.definitions").of("cpu_packed", "forward")
