return { "reduce" }
