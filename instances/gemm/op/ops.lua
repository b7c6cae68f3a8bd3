return { "gemm" }
