return require("conv.depthwise.definitions").gpu("forward")
