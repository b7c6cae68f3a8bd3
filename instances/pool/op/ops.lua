return {
  "pool_fwd",
  "pool_bwd",
}
