/* Finds the chains that solve a problem. */
#ifndef KILN_RUNTIME_CHAIN_SEARCH_H
#define KILN_RUNTIME_CHAIN_SEARCH_H

#include "chain/chain.h"

/* A tuned instance, and the best chain that it is the main pass of. */
typedef struct kiln_chained {
  const kiln_instance *instance;
  const kiln_chain *chain; /* shared with other instances, so its main pass names none */
  double main_us, total_us;
} kiln_chained;

typedef struct kiln_chains {
  kiln_chained *list;
  size_t count;
  struct kiln_chain_node *nodes;
  /* Scales the direct estimates. It is 1, unless only general instances with no correction take a
   * product. To compare like with like, they then take that of the best chain's main pass. */
  double direct_factor;
} kiln_chains;

/* It finds none where tuned instances take the problem directly, as that must stay quick to rank.
 * `options` may be NULL. Call kiln_chains_free even if it fails. */
kiln_status kiln_chains_find(const kiln_device *device, const kiln_problem *problem,
                             const kiln_options *options, kiln_chains *found);
/* NULL if the instance is in none. */
kiln_chained *kiln_chained_for(const kiln_chains *chains, const kiln_instance *instance);
/* kiln_forecast_directly, with the direct_factor of the problem's chains. */
kiln_status kiln_forecast_beside_chains(const kiln_device *device, const kiln_problem *problem,
                                        const kiln_options *options, const kiln_instance *instance,
                                        kiln_forecast *forecast);
void kiln_chains_free(kiln_chains *chains);

#endif
