return require("grouped_gemm.definitions").cpu_skinny
