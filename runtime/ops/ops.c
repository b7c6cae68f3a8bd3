#include "ops/ops.h"

#include <string.h>

#include "error.h"
#include "text.h"

static const kiln_op ops[] = {
    {"batchnorm_bwd", kiln_parse_batchnorm_bwd},     {"batchnorm_fwd", kiln_parse_batchnorm_fwd},
    {"batchnorm_infer", kiln_parse_batchnorm_infer}, {"conv_bwd_data", kiln_parse_conv_bwd_data},
    {"conv_bwd_weight", kiln_parse_conv_bwd_weight}, {"conv_fwd", kiln_parse_conv_fwd},
    {"elementwise", kiln_parse_elementwise},         {"gemm", kiln_parse_gemm},
};

kiln_status kiln_op_find(const char *name, const kiln_op **op) {
  char names[256] = "";
  for (*op = ops; *op < ops + sizeof ops / sizeof ops[0]; ++*op) {
    if (strcmp((*op)->name, name) == 0)
      return KILN_OK;
    kiln_append_word(names, sizeof names, (*op)->name);
  }
  return KILN_FAIL(KILN_INVALID, "unknown op \"%.60s\" (expected one of: %s)", name, names);
}
