return { "grouped_gemm" }
