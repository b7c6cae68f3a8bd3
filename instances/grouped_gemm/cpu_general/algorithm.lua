return require("grouped_gemm.definitions").cpu_general
