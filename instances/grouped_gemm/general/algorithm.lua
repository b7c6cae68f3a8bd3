return require("grouped_gemm.definitions").general
