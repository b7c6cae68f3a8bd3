/* Two wgmmas chained as attention's are. The first reads K-major tiles with the 64-byte swizzle.
 * The second takes its result from registers, and an MN-major tile of two 128-byte panels. */
#define KILN_INSTANCE wgmma
#define KILN_THREADS MATRIX_THREADS
#define KILN_INDEX_BITS 32
#include "matrix_args.h"

#include "kiln/kernel/tma.h"
#include "kiln/kernel/vector.h"
#include "kiln/kernel/wgmma.h"

enum {
  PANEL = 64,
  PANEL_BYTES = KEYS * PANEL * 2,
  A_AT = 2 * PANEL_BYTES,
  B_AT = A_AT + ROWS * HEAD * 2
};

KILN_WGMMA(scores_mma, KILN_BF16, KEYS, KILN_K_MAJOR, KILN_K_MAJOR)
KILN_WGMMA_RS(values_mma, KILN_F16, VALUES, KILN_MN_MAJOR)

KILN_GLUE void copy_tile(char *to, const uint16_t *from, int pitch, int rows, int columns) {
  const kiln_shared_tile tile = {{rows, columns}, 1, kiln_swizzle_for(columns, 2)};
  for (int i = kiln_thread(); i < rows * columns; i += KILN_THREADS)
    ((uint16_t *)to)[kiln_shared_offset(tile, i / columns, i % columns)] =
        from[i / columns * pitch + i % columns];
}

KILN_GLUE void store(float *to, const float *acc, int columns) {
  KILN_FOR (i, columns / 2)
    to[(16 * kiln_wave() + kiln_mma_row(KILN_F16, kiln_lane(), i)) * columns +
       kiln_mma_column(kiln_lane(), i)] = acc[i];
}

KILN_KERNEL(run, matrix_args) {
  KILN_SHARED(char, storage, B_AT + KEYS * HEAD * 2 + 1024);
  char *shared = storage + -kiln_shared_address(storage) % 1024;
  copy_tile(shared + A_AT, args->a, HEAD, ROWS, HEAD);
  copy_tile(shared + B_AT, args->b, HEAD, KEYS, HEAD);
  KILN_FOR (panel, VALUES / PANEL)
    copy_tile(shared + panel * PANEL_BYTES, (const uint16_t *)args->c + panel * PANEL, VALUES, KEYS,
              PANEL);
  kiln_fence_proxy_async();
  kiln_sync();

  const uint32_t start = kiln_shared_address(shared);
  const uint64_t a = kiln_wgmma_descriptor(start + A_AT, HEAD * 2, 16);
  const uint64_t b = kiln_wgmma_descriptor(start + B_AT, HEAD * 2, 16);
  const uint64_t c = kiln_wgmma_descriptor(start, PANEL * 2, PANEL_BYTES);
  float scores[KEYS / 2] = {0}, values[VALUES / 2] = {0};
  kiln_wgmma_fence();
  KILN_FOR (k, HEAD / 16)
    scores_mma(scores, kiln_wgmma_advance(a, k * KILN_WGMMA_K_BYTES),
               kiln_wgmma_advance(b, k * KILN_WGMMA_K_BYTES), k > 0);
  kiln_wgmma_commit();
  KILN_WGMMA_WAIT(0);
  kiln_wgmma_fence_operands(scores, KEYS / 2);

  /* Eight consecutive accumulators are one fragment of A. */
  kiln_vector fragments[KEYS / 16];
  KILN_FOR (k, KEYS / 16)
    fragments[k] = kiln_vector_encode(KILN_F16, scores + 8 * k, 8);
  kiln_wgmma_fence();
  KILN_FOR (k, KEYS / 16)
    values_mma(values, fragments[k], kiln_wgmma_advance(c, 16 * k * PANEL * 2), k > 0);
  kiln_wgmma_commit();
  KILN_WGMMA_WAIT(0);
  kiln_wgmma_fence_operands(values, VALUES / 2);
  store(args->first, scores, KEYS);
  store(args->second, values, VALUES);
}
