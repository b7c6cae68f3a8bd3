local define = require("elementwise.nibbles.definition")

return define(true)
