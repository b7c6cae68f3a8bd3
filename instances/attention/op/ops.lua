return { "attention_fwd", "attention_bwd" }
