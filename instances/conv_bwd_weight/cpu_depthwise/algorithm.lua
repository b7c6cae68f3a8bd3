return require("conv.depthwise.definitions").cpu("weight")
