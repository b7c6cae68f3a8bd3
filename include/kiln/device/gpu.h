/* device.h on real GPUs. */
#ifndef KILN_DEVICE_GPU_H
#define KILN_DEVICE_GPU_H

#include <gpuintrin.h>
#include <stdint.h>

/* Told the block size, the compiler may use all the registers that it leaves. NVIDIA's has no
 * such attribute in C, so there the build passes a flag.
 *
 * On AMD the argument is read where it lies. As a value, all of it would be loaded on entry, and
 * would overflow the scalar registers. */
#ifdef __AMDGPU__
#ifndef KILN_LEAST_WAVES
#define KILN_LEAST_WAVES 1
#endif
#define KILN_BLOCK_BOUND                                                                           \
  __attribute__((amdgpu_flat_work_group_size(KILN_THREADS, KILN_THREADS),                          \
                 amdgpu_waves_per_eu(KILN_LEAST_WAVES)))
#define KILN_ADDRESS_OF(argument)                                                                  \
  ((void)(argument), (const void *)__builtin_amdgcn_kernarg_segment_ptr())
#else
#define KILN_BLOCK_BOUND
#define KILN_ADDRESS_OF(argument) (&(argument))
#endif

#define KILN_KERNEL(name, args_type)                                                               \
  KILN_GLUE void name##_body(const args_type *args);                                               \
  __gpu_kernel KILN_BLOCK_BOUND void KILN_JOIN(KILN_INSTANCE, name)(const args_type args) {        \
    name##_body(KILN_ADDRESS_OF(args));                                                            \
  }                                                                                                \
  KILN_GLUE void name##_body(const args_type *args)

#define KILN_SHARED(type, name, count)                                                             \
  static __gpu_local type name##_storage[count]                                                    \
      __attribute__((aligned(16), loader_uninitialized));                                          \
  type *const name = (type *)name##_storage

#define KILN_DYNAMIC_SHARED(name)                                                                  \
  extern __gpu_local char kiln_dynamic_storage[] __attribute__((aligned(1024)));                   \
  char *const name = (char *)kiln_dynamic_storage

static inline int kiln_thread(void) {
  const uint32_t thread = __gpu_thread_id_x();
  __builtin_assume(thread < KILN_THREADS);
  return (int)thread;
}

static inline int kiln_block(void) {
  return (int)__gpu_block_id_x();
}

static inline int kiln_blocks(void) {
#ifdef __AMDGPU__
  return (int)(__builtin_amdgcn_grid_size_x() / KILN_THREADS);
#else
  return (int)__gpu_num_blocks_x();
#endif
}

static inline void kiln_sync(void) {
#ifdef __AMDGPU__
  /* The barrier alone orders no memory. */
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#else
  __syncthreads();
#endif
}

/* Elsewhere launches never overlap. */
static inline void kiln_admit_launch(void) {
#if defined(__NVPTX__) && __CUDA_ARCH__ >= 900
  __asm__ volatile("griddepcontrol.launch_dependents;");
#endif
}

static inline void kiln_await_launch(void) {
#if defined(__NVPTX__) && __CUDA_ARCH__ >= 900
  __asm__ volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

static inline uint32_t kiln_shuffle(uint32_t value, int lane) {
#ifdef __AMDGPU__
  return (uint32_t)__builtin_amdgcn_ds_bpermute(lane * 4, (int)value);
#else
  return (uint32_t)__nvvm_shfl_sync_idx_i32(~0U, (int)value, lane, 31);
#endif
}

#endif
