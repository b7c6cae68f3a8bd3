return { "batchnorm_fwd", "batchnorm_bwd", "batchnorm_infer" }
