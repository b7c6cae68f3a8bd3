return { "elementwise" }
