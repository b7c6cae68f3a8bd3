return require("conv.depthwise.definitions").cpu("forward")
