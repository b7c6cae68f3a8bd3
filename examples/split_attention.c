/* Attention whose keys are split among MPI ranks: mpirun -n 2 example_split_attention
 *
 * Every rank has all the queries, and its own part of a long cache. It attends to that part, and
 * the ranks merge their results by `lse`. Each then checks against one run over all the keys. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <kiln/kiln.h>
#include <mpi.h>

enum { HEADS = 8, KEY_HEADS = 2, QUERIES = 3, D = 64, ROWS = HEADS * QUERIES, KEYS_A_SHARE = 150 };

static kiln_device *device;

static void check(kiln_status status) {
  if (status != KILN_OK) {
    fprintf(stderr, "%s\n", kiln_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
}

static void *on_device(size_t bytes) {
  void *memory = NULL;
  check(kiln_alloc(device, bytes, &memory));
  return memory;
}

/* Elements from `first` on, of made-up data that is the same on every rank. */
static float *made_up(int first, int count, float phase) {
  const size_t bytes = (size_t)count * sizeof(float);
  float *values = malloc(bytes), *copy = on_device(bytes);
  if (!values)
    abort();
  for (int i = 0; i < count; i++)
    values[i] = sinf(phase + 0.37F * (float)((first + i) % 1009));
  check(kiln_upload(device, copy, values, bytes));
  free(values);
  return copy;
}

typedef struct result {
  float o[ROWS][D], lse[ROWS];
} result;

/* Over `count` keys from `first` on. A real program would make the plan once, and keep it. */
static void attend(int first, int count, result *to) {
  enum { TOKEN = KEY_HEADS * D };
  const kiln_tensor_desc cache = {.type = KILN_F32,
                                  .rank = 4,
                                  .shape = (const int64_t[]){1, KEY_HEADS, count, D},
                                  .strides = (const int64_t[]){0, D, TOKEN, 1}};
  const kiln_attention desc = {
      .q = {.type = KILN_F32, .rank = 4, .shape = (const int64_t[]){1, HEADS, QUERIES, D}},
      .k = cache,
      .v = cache};
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  check(kiln_problem_attention_fwd(&desc, &problem));
  check(kiln_plan_best(device, problem, NULL, &plan));

  float *q = made_up(0, ROWS * D, 0), *k = made_up(first * TOKEN, count * TOKEN, 1),
        *v = made_up(first * TOKEN, count * TOKEN, 2), *o = on_device(sizeof to->o),
        *lse = on_device(sizeof to->lse);
  void *workspace = on_device(kiln_plan_describe(plan)->workspace_bytes);
  check(kiln_run(plan, &(kiln_args){.inputs = {q, k, v}, .outputs = {o, lse}}, workspace, NULL));
  check(kiln_wait(device, NULL));
  check(kiln_download(device, to->o, o, sizeof to->o));
  check(kiln_download(device, to->lse, lse, sizeof to->lse));

  void *const all[] = {q, k, v, o, lse, workspace};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++)
    kiln_free(device, all[i]);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

/* A part's weight is exp(its lse - the whole lse). Subtracting the largest first keeps that finite.
 * This goes through the host. NCCL, RCCL or a GPU-aware MPI would take the device's pointers. */
static void merge_across_ranks(result *own) {
  float largest[ROWS], weights[ROWS], sums[ROWS];
  MPI_Allreduce(own->lse, largest, ROWS, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);
  for (int row = 0; row < ROWS; row++)
    weights[row] = own->lse[row] == -INFINITY ? 0 : expf(own->lse[row] - largest[row]);
  MPI_Allreduce(weights, sums, ROWS, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  for (int row = 0; row < ROWS; row++) {
    own->lse[row] = largest[row] + logf(sums[row]);
    for (int d = 0; d < D; d++)
      own->o[row][d] *= sums[row] > 0 ? weights[row] / sums[row] : 0;
  }
  MPI_Allreduce(MPI_IN_PLACE, own->o, ROWS * D, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static int differs(float got, float wanted) {
  return !(fabsf(got - wanted) <= 1e-5F * (1 + fabsf(wanted)));
}

int main(int argc, char **argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(kiln_device_open(argc > 1 ? argv[1] : "auto", &device));

  /* The parts are uneven: rank r has r + 1 shares. */
  result merged, whole;
  attend(rank * (rank + 1) / 2 * KEYS_A_SHARE, (rank + 1) * KEYS_A_SHARE, &merged);
  merge_across_ranks(&merged);
  attend(0, ranks * (ranks + 1) / 2 * KEYS_A_SHARE, &whole);

  int differences = 0;
  for (int row = 0; row < ROWS; row++) {
    differences += differs(merged.lse[row], whole.lse[row]);
    for (int d = 0; d < D; d++)
      differences += differs(merged.o[row][d], whole.o[row][d]);
  }
  if (rank == 0)
    printf("%d ranks against one process: %d values differ\n", ranks, differences);

  kiln_device_close(device);
  MPI_Finalize();
  return differences == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
