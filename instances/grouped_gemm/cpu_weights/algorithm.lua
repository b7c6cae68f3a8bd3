return require("grouped_gemm.definitions").cpu_weights
