instances: [{algorithm: gemm_take/cpu_general}]
