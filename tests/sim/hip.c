/* A stand-in for libamdhip64, which the unchanged library opens. It has two GPUs, one of each wave
 * size. It takes real code objects, and runs each kernel's twin in the simulator. */
#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sim/sim.h"

enum {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  INVALID_CONFIGURATION = 9,
  INVALID_DEVICE = 101,
  NO_BINARY_FOR_GPU = 209,
  NOT_FOUND = 500,
  LAUNCH_FAILURE = 719
};

static const struct {
  const char *name, *features;
  unsigned machine; /* in a code object's e_flags */
} gpus[] = {{"gfx942", ":sramecc+:xnack-", 0x4c}, {"gfx1100", "", 0x41}};
enum {
  GPUS = sizeof gpus / sizeof gpus[0],
  MULTIPROCESSORS = 63,
  UNITS = 4,
  MOST_SHARED_BYTES = 65536
};

typedef struct module {
  int device;
  void *twins;
} module;

typedef struct launch {
  struct launch *next;
  const sim_kernel *kernel;
  int blocks;
  size_t shared_bytes;
  _Alignas(max_align_t) char args[];
} launch;

typedef struct stream {
  launch *captured, **end; /* `end` is NULL outside a capture */
} stream;

static _Thread_local int current;
static const char *fault = "";

const char *hipGetErrorString(int error) {
  return error == LAUNCH_FAILURE ? fault : "refused by the stand-in";
}

int hipInit(unsigned flags) {
  return flags == 0 ? SUCCESS : INVALID_VALUE;
}

int hipGetDeviceCount(int *count) {
  *count = GPUS;
  return SUCCESS;
}

int hipGetDevice(int *device) {
  *device = current;
  return SUCCESS;
}

int hipSetDevice(int device) {
  if (device < 0 || device >= GPUS)
    return INVALID_DEVICE;
  current = device;
  return SUCCESS;
}

int hipDeviceGetName(char *name, int size, int device) {
  snprintf(name, (size_t)size, "simulated %s", gpus[device].name);
  return SUCCESS;
}

int hipGetDevicePropertiesR0600(char *properties, int device) {
  enum { BYTES = 1472, ARCH_NAME_AT = 1160, ARCH_NAME_BYTES = 256 };
  memset(properties, 0, BYTES);
  snprintf(properties + ARCH_NAME_AT, ARCH_NAME_BYTES, "%s%s", gpus[device].name,
           gpus[device].features);
  return SUCCESS;
}

int hipDeviceGetAttribute(int *value, int attribute, int device) {
  *value = UNITS;
  return attribute == MULTIPROCESSORS && device < GPUS ? SUCCESS : INVALID_VALUE;
}

int hipModuleLoadData(module **loaded, const Elf64_Ehdr *image) {
  if (memcmp(image->e_ident, ELFMAG, SELFMAG) != 0 || image->e_machine != EM_AMDGPU ||
      (image->e_flags & 0xff) != gpus[current].machine)
    return NO_BINARY_FOR_GPU;
  char path[4096];
  snprintf(path, sizeof path, "%s/%s.so", TWINS_FOLDER, gpus[current].name);
  void *twins = dlopen(path, RTLD_NOW);
  *loaded = twins ? malloc(sizeof **loaded) : NULL;
  if (!*loaded)
    return NOT_FOUND;
  **loaded = (module){current, twins};
  return SUCCESS;
}

int hipModuleUnload(module *loaded) {
  free(loaded);
  return SUCCESS;
}

int hipModuleGetFunction(void **function, const module *from, const char *name) {
  if (from->device != current)
    return INVALID_DEVICE;
  *function = dlsym(from->twins, name);
  /* A test with kernels of its own has loaded their twins. */
  *function = *function ? *function : dlsym(RTLD_DEFAULT, name);
  return *function ? SUCCESS : NOT_FOUND;
}

static int execute(const launch *what) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static uint64_t launches;
  pthread_mutex_lock(&lock);
  /* Kernels must stride over a capped grid. Real caps need huge tensors, so make some here. */
  const int blocks = ++launches % 5 < 2 ? (what->blocks + 2) / 3 : what->blocks;
  const char *broken = sim_launch(what->kernel, blocks, what->shared_bytes, what->args, launches);
  fault = broken ? broken : fault;
  pthread_mutex_unlock(&lock);
  return broken ? LAUNCH_FAILURE : SUCCESS;
}

int hipModuleLaunchKernel(const sim_kernel *kernel, unsigned blocks, unsigned grid_y,
                          unsigned grid_z, unsigned threads, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, stream *queue, void **params, void **extra) {
  if (blocks == 0 || (uint64_t)blocks * threads > UINT32_MAX ||
      threads != (unsigned)kernel->threads || grid_y * grid_z * block_y * block_z != 1 ||
      shared_bytes > MOST_SHARED_BYTES || extra)
    return INVALID_CONFIGURATION;
  launch *made = calloc(1, sizeof *made + kernel->args_bytes);
  if (!made)
    return OUT_OF_MEMORY;
  made->kernel = kernel;
  made->blocks = (int)blocks;
  made->shared_bytes = shared_bytes;
  memcpy(made->args, params[0], kernel->args_bytes);
  if (queue && queue->end) {
    *queue->end = made;
    queue->end = &made->next;
    return SUCCESS;
  }
  const int error = execute(made);
  free(made);
  return error;
}

int hipMalloc(void **memory, size_t bytes) {
  return posix_memalign(memory, 256, bytes) == 0 ? SUCCESS : OUT_OF_MEMORY;
}

int hipFree(void *memory) {
  free(memory);
  return SUCCESS;
}

int hipMemcpyDtoD(void *to, void *from, size_t bytes) {
  memcpy(to, from, bytes);
  return SUCCESS;
}
int hipMemcpyHtoD(void *to, void *from, size_t bytes) __attribute__((alias("hipMemcpyDtoD")));
int hipMemcpyDtoH(void *to, void *from, size_t bytes) __attribute__((alias("hipMemcpyDtoD")));

int hipMemsetD8(void *to, unsigned char byte, size_t bytes) {
  memset(to, byte, bytes);
  return SUCCESS;
}

/* Work is done when its call returns, so there is never any to wait for. */
int hipDeviceSynchronize(void) {
  return SUCCESS;
}

int hipStreamSynchronize(const stream *queue) {
  return queue && queue->end ? INVALID_VALUE : SUCCESS;
}

int hipStreamCreateWithFlags(stream **queue, unsigned flags) {
  (void)flags;
  return (*queue = calloc(1, sizeof **queue)) ? SUCCESS : OUT_OF_MEMORY;
}
int hipStreamDestroy(void *queue) __attribute__((alias("hipFree")));

int hipEventCreateWithFlags(double **event, unsigned flags) {
  (void)flags;
  return (*event = calloc(1, sizeof **event)) ? SUCCESS : OUT_OF_MEMORY;
}
int hipEventDestroy(void *event) __attribute__((alias("hipFree")));

int hipEventRecord(double *event, const stream *queue) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *event = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
  return hipStreamSynchronize(queue);
}

int hipEventElapsedTime(float *milliseconds, const double *start, const double *stop) {
  *milliseconds = (float)(*stop - *start);
  return SUCCESS;
}

int hipStreamBeginCapture(stream *queue, int mode) {
  (void)mode;
  if (!queue || queue->end)
    return INVALID_VALUE;
  *queue = (stream){NULL, &queue->captured};
  return SUCCESS;
}

/* A graph is its list of launches, and serves as its own executable form. */
int hipStreamEndCapture(stream *queue, launch **graph) {
  *graph = queue->captured;
  *queue = (stream){0};
  return SUCCESS;
}

int hipGraphInstantiateWithFlags(launch **executable, launch *graph, unsigned long long flags) {
  *executable = graph;
  return flags == 0 ? SUCCESS : INVALID_VALUE;
}

int hipGraphLaunch(const launch *graph, const stream *queue) {
  int error = hipStreamSynchronize(queue);
  for (; graph && !error; graph = graph->next)
    error = execute(graph);
  return error;
}

int hipGraphExecDestroy(const launch *executable) {
  return executable ? SUCCESS : INVALID_VALUE;
}

int hipGraphDestroy(launch *graph) {
  while (graph) {
    launch *next = graph->next;
    free(graph);
    graph = next;
  }
  return SUCCESS;
}
