return require("conv.depthwise.definitions").gpu("weight")
