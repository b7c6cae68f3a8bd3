/* Converts runs of elements whose types are known only at run time. The types are looked at once
 * for each run, so the loops vectorise. Strides count elements.
 *
 * An algorithm that uses this lists "common/cpu_convert.c" among its frames. */
#ifndef KILN_KERNEL_CPU_CONVERT_H
#define KILN_KERNEL_CPU_CONVERT_H

#include "kiln/cpu.h"
#include "kiln/types.h"

#define kiln_read_run KILN_FRAME(read_run)
#define kiln_write_run KILN_FRAME(write_run)
#define kiln_read_run_at KILN_FRAME(read_run_at)
#define kiln_write_run_at KILN_FRAME(write_run_at)

/* From a tensor to an array of a compute type, or of i32 where that holds the tensor's type. */
void kiln_read_run(void *to, kiln_type as, const void *from, kiln_type type, int64_t stride,
                   int64_t count);
/* From an array of a compute type to a tensor. */
void kiln_write_run(void *to, kiln_type type, int64_t stride, const void *from, kiln_type compute,
                    int64_t count);

/* The same from element `first` on, and for 4-bit types too. `as` and `compute` are f32 or f64.
 * Threads may write different halves of a byte. */
void kiln_read_run_at(void *to, kiln_type as, const void *from, kiln_type type, int64_t first,
                      int64_t stride, int64_t count);
void kiln_write_run_at(void *to, kiln_type type, int64_t first, int64_t stride, const void *from,
                       kiln_type compute, int64_t count);

/* The run as an array of `as`: the tensor's own memory if it is one, and else `buffer`, filled. */
static inline const void *kiln_run_as(kiln_type as, const void *from, kiln_type type,
                                      int64_t stride, int64_t count, void *buffer) {
  if (type == as && stride == 1)
    return from;
  kiln_read_run(buffer, as, from, type, stride, count);
  return buffer;
}

#endif
