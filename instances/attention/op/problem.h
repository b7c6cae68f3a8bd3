/* What attention's constructor, its keys and its samples share. */
#ifndef KILN_ATTENTION_PROBLEM_H
#define KILN_ATTENTION_PROBLEM_H

#include "attention/op/form.h"
#include "kiln/op.h"

/* By kiln_causal. NULL follows the last. */
extern const char *const kiln_causal_names[];

/* A description's tensor of that role. */
kiln_tensor_desc *kiln_attention_tensor(kiln_attention *desc, int role);
/* Whether a direction can have the tensor. */
bool kiln_attention_takes(bool backward, int role);
/* 1 / sqrt(D), for a description that has not been checked yet. */
double kiln_attention_usual_scale(const kiln_tensor_desc *q);
/* The op's `sample`: lengths, offsets and a table. */
bool kiln_attention_sample(const kiln_problem *problem, int input, uint64_t seed, void *first);

#endif
