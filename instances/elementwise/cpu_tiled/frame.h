/* The frame that transposes tiles. */
#ifndef KILN_ELEMENTWISE_CPU_TILED_FRAME_H
#define KILN_ELEMENTWISE_CPU_TILED_FRAME_H

#include "elementwise/cpu/frame.h"

/* How far a tile's side B may grow. */
enum { MOST_ROWS = 1024 };

void KILN_FRAME(elementwise_tiles)(const sided_args *args, const inner_loop *loop,
                                   const kiln_team *team);

#endif
