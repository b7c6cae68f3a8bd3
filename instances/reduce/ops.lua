-- What the algorithms on rows need to know of the op.

---@type table<string, kiln.RowsOp>
return {
  reduce = {
    formula = "reduce/formula",
    reduction = {
      sum = "add",
      prod = "multiply",
      max = "max",
      argmax = "argmax",
      var = "moments",
      logsumexp = "logsumexp",
    },
    fuses = "before",
    staged = true,
  },
}
