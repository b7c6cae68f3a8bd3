return require("conv.depthwise.definitions").gpu("data")
