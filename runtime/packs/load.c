/* Each pack that is loaded gives the registry a new catalogue. The old ones are never freed, so
 * readers take no lock, and open devices and instance handles stay as they were. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kiln/error.h"
#include "packs/file.h"
#include "packs/union.h"
#include "registry.h"

typedef struct loaded_pack {
  const struct loaded_pack *earlier;
  const kiln_pack *pack;
  struct timespec written;
  kiln_union catalogue;
  char path[];
} loaded_pack;

static const loaded_pack *latest;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void) {
  pthread_mutex_lock(&lock);
}

static void release_lock(void) {
  pthread_mutex_unlock(&lock);
}

/* A fork's child must not inherit the lock from a thread that it lacks. */
__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(take_lock, release_lock, release_lock);
}

static const loaded_pack *loaded_as(const kiln_pack *pack) {
  const loaded_pack *each = latest;
  while (each && each->pack != pack)
    each = each->earlier;
  return each;
}

/* The loader knows a library by its path, and would hand back the old one. */
static kiln_status check_unchanged(const loaded_pack *loaded, struct timespec written) {
  KILN_CHECK(loaded->written.tv_sec == written.tv_sec && loaded->written.tv_nsec == written.tv_nsec,
             "it has changed since it was loaded: start the program again");
  return KILN_OK;
}

static kiln_status add(const kiln_pack *pack, const char *path, struct timespec written) {
  const size_t path_bytes = strlen(path) + 1;
  loaded_pack *made = malloc(sizeof *made + path_bytes);
  if (!made)
    return KILN_NO_MEMORY();
  *made = (loaded_pack){.earlier = latest, .pack = pack, .written = written};
  memcpy(made->path, path, path_bytes);
  const kiln_status status = kiln_union_make(kiln_catalogue(), pack, made->path, &made->catalogue);
  if (status != KILN_OK) {
    kiln_union_free(&made->catalogue);
    free(made);
    return status;
  }
  latest = made;
  kiln_catalogue_replace(&made->catalogue.pack);
  return KILN_OK;
}

static kiln_status load(const char *given) {
  char path[PATH_MAX];
  struct stat about;
  if (!realpath(given, path) || stat(path, &about) != 0)
    return errno == ENOMEM ? KILN_NO_MEMORY() : KILN_FAIL(KILN_FILE_ERROR, "%s", strerror(errno));
  void *library = NULL;
  const kiln_pack *pack = NULL;
  KILN_TRY(kiln_pack_open(path, &library, &pack));
  take_lock();
  const loaded_pack *again = loaded_as(pack);
  const kiln_status status =
      again ? check_unchanged(again, about.st_mtim) : add(pack, path, about.st_mtim);
  release_lock();
  if (again || status != KILN_OK)
    dlclose(library);
  return status;
}

kiln_status kiln_pack_load(const char *path) {
  KILN_NOT_NULL(path);
  const kiln_status status = load(path);
  return status == KILN_OK ? KILN_OK : KILN_FAIL(status, "%.400s: %s", path, kiln_last_error());
}
