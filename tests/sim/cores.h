/* A model of the matrix cores: which lane holds which element, and their product. It shares nothing
 * with the kernels' own idea of that. */
#ifndef KILN_TESTS_SIM_CORES_H
#define KILN_TESTS_SIM_CORES_H

#include "kiln/types.h"

typedef enum sim_family { SIM_CDNA, SIM_RDNA3, SIM_RDNA4, SIM_NVIDIA } sim_family;

/* D is 16 x 16 on AMD. On NVIDIA it is 16 x 8, or 8 x 8 of f64. */
typedef struct sim_instruction {
  sim_family family;
  kiln_type type;
  int k;
} sim_instruction;

/* One lane's registers. D replaces C. */
typedef struct sim_product {
  sim_instruction instruction;
  const void *a, *b;
  void *c;
} sim_product;

typedef struct sim_place {
  int row, column;
} sim_place;

/* `matrix` is 'A' (M x K), 'B' (K x N) or 'D'. */
int sim_lanes(sim_instruction instruction);
int sim_elements(sim_instruction instruction, char matrix);
sim_place sim_place_of(sim_instruction instruction, char matrix, int lane, int element);

/* Returns NULL, or the rule that the wave broke. */
const char *sim_multiply(const sim_product *const *lanes, int wave);

#endif
