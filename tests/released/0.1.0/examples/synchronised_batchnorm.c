/* Synchronised BatchNorm over MPI: mpirun -n 2 example_synchronised_batchnorm
 *
 * Each rank has some images of one batch. Kiln's steps run on its own images, and two collectives
 * join them. It then checks its results against one process that has the whole batch. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <kiln/kiln.h>
#include <mpi.h>

enum { C = 24, PLANE = 49, IMAGE = C * PLANE, MOST_ARRAYS = 32 };

static kiln_device *device;
static float *arrays[MOST_ARRAYS];
static int array_count;

static void check(kiln_status status) {
  if (status != KILN_OK) {
    fprintf(stderr, "%s\n", kiln_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
}

static float *on_host(int count) {
  float *values = calloc((size_t)count + 1, sizeof(float));
  if (!values)
    abort();
  return values;
}

static float *on_device(int count) {
  check(kiln_alloc(device, (size_t)count * sizeof(float), (void **)&arrays[array_count]));
  return arrays[array_count++];
}

/* Made-up data, the same on every rank. Later images have larger values, so ranks' statistics
 * differ. */
static float *made_up(int first, int count, float phase) {
  float *values = on_host(count), *copy = on_device(count);
  for (int i = 0, at = first; i < count; i++, at++)
    values[i] = 3 * sinf(phase + 0.37F * (float)(at % 1009)) + 2 * floorf((float)at / IMAGE);
  check(kiln_upload(device, copy, values, (size_t)count * sizeof(float)));
  free(values);
  return copy;
}

/* A real program would make each plan once, and keep it. */
static void run(kiln_status (*describe)(const kiln_batchnorm *, kiln_problem **),
                kiln_batchnorm desc, kiln_args args) {
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  void *workspace = NULL;
  check(describe(&desc, &problem));
  check(kiln_plan_best(device, problem, NULL, &plan));
  check(kiln_alloc(device, kiln_plan_describe(plan)->workspace_bytes, &workspace));
  check(kiln_run(plan, &args, workspace, NULL));
  check(kiln_wait(device, NULL));
  kiln_free(device, workspace);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

/* These go through the host. NCCL, RCCL or a GPU-aware MPI would take the device's pointers. */
static void gather_states(const float *mine, float *all, int ranks) {
  float *host = on_host(ranks * 3 * C), own[3 * C];
  check(kiln_download(device, own, mine, sizeof own));
  MPI_Allgather(own, 3 * C, MPI_FLOAT, host, 3 * C, MPI_FLOAT, MPI_COMM_WORLD);
  check(kiln_upload(device, all, host, (size_t)ranks * sizeof own));
  free(host);
}

static void add_across_ranks(float *sums) {
  float own[C], all[C];
  check(kiln_download(device, own, sums, sizeof own));
  MPI_Allreduce(own, all, C, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  check(kiln_upload(device, sums, all, sizeof all));
}

typedef struct layer {
  int64_t shape[3];
  float *x, *dy, *scale, *bias;
  float *y, *dx, *dscale, *dbias, *mean, *inv_std;
} layer;

static layer layer_of(int first_image, int images) {
  const int first = first_image * IMAGE, count = images * IMAGE;
  return (layer){{images, C, PLANE},
                 made_up(first, count, 0),
                 made_up(first, count, 1),
                 made_up(0, C, 2),
                 made_up(0, C, 3),
                 on_device(count),
                 on_device(count),
                 on_device(C),
                 on_device(C),
                 on_device(C),
                 on_device(C)};
}

static kiln_batchnorm step_of(const layer *l, kiln_batchnorm_step step) {
  return (kiln_batchnorm){.x = {.type = KILN_F32, .rank = 3, .shape = l->shape}, .step = step};
}

static void synchronised(const layer *l, int ranks) {
  float *state = on_device(3 * C), *states = on_device(ranks * 3 * C), *count = on_device(C);
  const kiln_batchnorm merge = {
      .state = {.type = KILN_F32, .rank = 3, .shape = (const int64_t[]){ranks, 3, C}},
      .step = KILN_STEP_MERGE};

  run(kiln_problem_batchnorm_fwd, step_of(l, KILN_STEP_STATS),
      (kiln_args){.inputs = {l->x}, .outputs = {state}});
  gather_states(state, states, ranks);
  run(kiln_problem_batchnorm_fwd, merge,
      (kiln_args){.inputs = {states}, .outputs = {l->mean, l->inv_std, count}});
  run(kiln_problem_batchnorm_fwd, step_of(l, KILN_STEP_APPLY),
      (kiln_args){.inputs = {l->x, l->scale, l->bias, l->mean, l->inv_std}, .outputs = {l->y}});

  run(kiln_problem_batchnorm_bwd, step_of(l, KILN_STEP_SUMS),
      (kiln_args){.inputs = {l->x, l->dy, l->mean, l->inv_std}, .outputs = {l->dscale, l->dbias}});
  add_across_ranks(l->dscale);
  add_across_ranks(l->dbias);
  run(kiln_problem_batchnorm_bwd, step_of(l, KILN_STEP_DX),
      (kiln_args){
          .inputs = {l->x, l->dy, l->scale, l->mean, l->inv_std, l->dscale, l->dbias, count},
          .outputs = {l->dx}});
}

static void alone(const layer *l) {
  kiln_batchnorm whole = step_of(l, KILN_STEP_ALL);
  run(kiln_problem_batchnorm_fwd, whole,
      (kiln_args){.inputs = {l->x, l->scale, l->bias}, .outputs = {l->y, l->mean, l->inv_std}});
  whole.stats = KILN_STATS_SAVED;
  run(kiln_problem_batchnorm_bwd, whole,
      (kiln_args){.inputs = {l->x, l->dy, l->scale, l->mean, l->inv_std},
                  .outputs = {l->dx, l->dscale, l->dbias}});
}

static int count_differences(const float *got, const float *wanted, int count) {
  float *a = on_host(count), *b = on_host(count);
  check(kiln_download(device, a, got, (size_t)count * sizeof(float)));
  check(kiln_download(device, b, wanted, (size_t)count * sizeof(float)));
  int differences = 0;
  for (int i = 0; i < count; i++)
    differences += !(fabsf(a[i] - b[i]) <= 1e-5F * (1 + fabsf(b[i])));
  free(a);
  free(b);
  return differences;
}

int main(int argc, char **argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(kiln_device_open(argc > 1 ? argv[1] : "auto", &device));

  /* The shares are uneven: rank r has r + 1 images. */
  const int first = rank * (rank + 1) / 2, images = rank + 1;
  const layer mine = layer_of(first, images), whole = layer_of(0, ranks * (ranks + 1) / 2);
  synchronised(&mine, ranks);
  alone(&whole);

  const int own = count_differences(mine.y, whole.y + first * IMAGE, images * IMAGE) +
                  count_differences(mine.dx, whole.dx + first * IMAGE, images * IMAGE) +
                  count_differences(mine.dscale, whole.dscale, C) +
                  count_differences(mine.dbias, whole.dbias, C);
  int differences = 0;
  MPI_Allreduce(&own, &differences, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%d ranks against one process: %d values differ\n", ranks, differences);

  while (array_count > 0)
    kiln_free(device, arrays[--array_count]);
  kiln_device_close(device);
  MPI_Finalize();
  return differences == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
