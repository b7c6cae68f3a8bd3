return { "cumsum" }
