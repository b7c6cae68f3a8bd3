#include "batchnorm/gpu/planning.h"
static inline double estimate(const kiln_request *request, bool apart) {
  const params *p = request->params;
  return (p->general ? 1000 : 20) + apart;
}
