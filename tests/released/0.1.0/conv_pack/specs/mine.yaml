instances: [{algorithm: conv_fwd/direct}]
