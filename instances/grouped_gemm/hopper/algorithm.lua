return require("grouped_gemm.definitions").hopper
