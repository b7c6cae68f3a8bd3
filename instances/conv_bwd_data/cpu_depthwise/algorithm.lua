return require("conv.depthwise.definitions").cpu("data")
