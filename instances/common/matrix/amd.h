/* common/matrix.h with MFMA on CDNA, and WMMA on RDNA. Tiles must have their lines along K. */
#ifndef KILN_COMMON_MATRIX_AMD_H
#define KILN_COMMON_MATRIX_AMD_H

#define KILN_VECTOR_OF(type, count) type __attribute__((vector_size(sizeof(type) * (count))))

typedef struct kiln_lane_sums {
  KILN_VECTOR_OF(sum_t, KILN_LANE_SUMS) at;
} kiln_lane_sums;

enum { KILN_STEP_BYTES = KILN_WAVE };

/* RDNA 3 wants a whole row in each lane, and each row in two lanes. */
#ifdef KILN_MATRIX_RDNA3
enum { KILN_FRAGMENT_VECTORS = 2 };
#else
enum { KILN_FRAGMENT_VECTORS = 1 };
#endif

typedef struct kiln_fragment {
  kiln_vector part[KILN_FRAGMENT_VECTORS];
} kiln_fragment;

KILN_GLUE kiln_fragment kiln_load_fragment(const char *tile, kiln_tile_offset *offset, bool along_k,
                                           int role, int outer, int k) {
  (void)along_k;
  kiln_fragment fragment;
  KILN_FOR (i, KILN_FRAGMENT_VECTORS) {
    const int vector = KILN_FRAGMENT_VECTORS == 2 ? i : kiln_lane() / 16;
    fragment.part[i] = kiln_vector_load(
        tile + offset(role, outer + kiln_lane() % 16, k + vector * 16 / kiln_type_size(TYPE)), 16);
  }
  return fragment;
}

/* Covers a fragment with as many of one instruction as that takes. `call` has a, b and c. */
#define KILN_ISSUE(operand_type, sum_type, call)                                                   \
  KILN_FOR (piece, (int)(sizeof(kiln_fragment) / sizeof(operand_type))) {                          \
    operand_type a, b;                                                                             \
    KILN_VECTOR_OF(sum_type, KILN_LANE_SUMS) c = __builtin_convertvector(sums->at, __typeof__(c)); \
    __builtin_memcpy(&a, (const char *)of_a + piece * sizeof a, sizeof a);                         \
    __builtin_memcpy(&b, (const char *)of_b + piece * sizeof b, sizeof b);                         \
    c = call;                                                                                      \
    sums->at = __builtin_convertvector(c, __typeof__(sums->at));                                   \
  }

#define KILN_MFMA(operand_type, sum_type, name)                                                    \
  KILN_ISSUE(operand_type, sum_type, __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0))
#define KILN_WMMA(operand_type, name)                                                              \
  KILN_ISSUE(operand_type, float, __builtin_amdgcn_wmma_##name(a, b, c))
#define KILN_WMMA_SIGNED(operand_type, name)                                                       \
  KILN_ISSUE(operand_type, int32_t, __builtin_amdgcn_wmma_##name(true, a, true, b, c, false))

#if defined(KILN_MATRIX_CDNA2)
#define KILN_STEP_F16 KILN_MFMA(KILN_VECTOR_OF(_Float16, 4), float, f32_16x16x16f16)
#define KILN_STEP_BF16 KILN_MFMA(KILN_VECTOR_OF(short, 4), float, f32_16x16x16bf16_1k)
#define KILN_STEP_I8 KILN_MFMA(int32_t, int32_t, i32_16x16x16i8)
#elif defined(KILN_MATRIX_CDNA3)
#define KILN_STEP_F16 KILN_MFMA(KILN_VECTOR_OF(_Float16, 4), float, f32_16x16x16f16)
#define KILN_STEP_BF16 KILN_MFMA(KILN_VECTOR_OF(short, 4), float, f32_16x16x16bf16_1k)
#define KILN_STEP_I8 KILN_MFMA(int64_t, int32_t, i32_16x16x32_i8)
#elif defined(KILN_MATRIX_CDNA4)
#define KILN_STEP_F16 KILN_MFMA(KILN_VECTOR_OF(_Float16, 8), float, f32_16x16x32_f16)
#define KILN_STEP_BF16 KILN_MFMA(KILN_VECTOR_OF(__bf16, 8), float, f32_16x16x32_bf16)
#define KILN_STEP_I8 KILN_MFMA(KILN_VECTOR_OF(int32_t, 4), int32_t, i32_16x16x64_i8)
#elif defined(KILN_MATRIX_RDNA3)
#define KILN_STEP_F16 KILN_WMMA(KILN_VECTOR_OF(_Float16, 16), f32_16x16x16_f16_w32)
#define KILN_STEP_BF16 KILN_WMMA(KILN_VECTOR_OF(short, 16), f32_16x16x16_bf16_w32)
#define KILN_STEP_I8 KILN_WMMA_SIGNED(KILN_VECTOR_OF(int32_t, 4), i32_16x16x16_iu8_w32)
#elif defined(KILN_MATRIX_RDNA4)
#define KILN_STEP_F16 KILN_WMMA(KILN_VECTOR_OF(_Float16, 8), f32_16x16x16_f16_w32_gfx12)
#define KILN_STEP_BF16 KILN_WMMA(KILN_VECTOR_OF(short, 8), f32_16x16x16_bf16_w32_gfx12)
#define KILN_STEP_I8 KILN_WMMA_SIGNED(KILN_VECTOR_OF(int32_t, 2), i32_16x16x16_iu8_w32_gfx12)
#endif

KILN_GLUE void kiln_matrix_step(const kiln_fragment *of_a, const kiln_fragment *of_b,
                                kiln_lane_sums *sums) {
  if (TYPE == KILN_F16) {
    KILN_STEP_F16
  } else if (TYPE == KILN_BF16) {
    KILN_STEP_BF16
  } else if (TYPE == KILN_I8) {
    KILN_STEP_I8
#if KILN_WAVE == 64
  } else if (TYPE == KILN_F32) {
    KILN_MFMA(float, float, f32_16x16x4f32)
  } else {
    KILN_MFMA(double, double, f64_16x16x4f64)
#endif
  }
}

static inline int kiln_sum_row(int lane, int i) {
  const bool interleaved = KILN_FRAGMENT_VECTORS == 2 || TYPE == KILN_F64;
  return interleaved ? i * (KILN_WAVE / 16) + lane / 16 : lane / 16 * KILN_LANE_SUMS + i;
}

static inline int kiln_sum_column(int lane, int i) {
  (void)i;
  return lane % 16;
}

#endif
