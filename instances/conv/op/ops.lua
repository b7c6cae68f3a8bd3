return { "conv_fwd", "conv_bwd_data", "conv_bwd_weight" }
