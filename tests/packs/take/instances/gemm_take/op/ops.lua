return { "gemm_take" }
