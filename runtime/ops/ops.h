/* The ops that a problem line can name. */
#ifndef KILN_RUNTIME_OPS_H
#define KILN_RUNTIME_OPS_H

#include "problem/line.h"

typedef struct kiln_op {
  const char *name;
  kiln_status (*parse)(kiln_words *words, kiln_problem **problem);
} kiln_op;

kiln_status kiln_op_find(const char *name, const kiln_op **op);

kiln_status kiln_parse_batchnorm_bwd(kiln_words *words, kiln_problem **problem);
kiln_status kiln_parse_batchnorm_fwd(kiln_words *words, kiln_problem **problem);
kiln_status kiln_parse_batchnorm_infer(kiln_words *words, kiln_problem **problem);
kiln_status kiln_parse_conv_bwd_data(kiln_words *words, kiln_problem **problem);
kiln_status kiln_parse_conv_bwd_weight(kiln_words *words, kiln_problem **problem);
kiln_status kiln_parse_conv_fwd(kiln_words *words, kiln_problem **problem);
kiln_status kiln_parse_elementwise(kiln_words *words, kiln_problem **problem);
kiln_status kiln_parse_gemm(kiln_words *words, kiln_problem **problem);

#endif
