return require("grouped_gemm.definitions").matrix
