#include "tuning/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kiln/error.h"

/* `what` completes "cannot ...". */
static kiln_status failure(const char *path, const char *what) {
  const kiln_status status = errno == ENOMEM ? KILN_OUT_OF_MEMORY : KILN_FILE_ERROR;
  return KILN_FAIL(status, "%s: cannot %s: %s", path, what, strerror(errno));
}

static kiln_status read_all(int file, const char *path, kiln_bytes *bytes) {
  struct stat about;
  if (fstat(file, &about) != 0)
    return failure(path, "read it");
  if (!S_ISREG(about.st_mode))
    return KILN_FAIL(KILN_FILE_ERROR, "%s is not a regular file", path);
  const size_t size = (size_t)about.st_size;
  KILN_CHECK(size <= KILN_MAX_FILE_BYTES, "%s passes the limit of %d MiB", path, KILN_MAX_FILE_MIB);
  *bytes = (kiln_bytes){.data = malloc(size + 1)};
  if (!bytes->data)
    return KILN_NO_MEMORY();
  for (ssize_t got = 1; got > 0 && bytes->size < size; bytes->size += (size_t)got) {
    got = TEMP_FAILURE_RETRY(read(file, bytes->data + bytes->size, size - bytes->size));
    if (got < 0)
      return failure(path, "read it");
  }
  return KILN_OK;
}

kiln_status kiln_file_read(const char *path, bool optional, kiln_bytes *bytes) {
  *bytes = (kiln_bytes){0};
  /* Opening a pipe would otherwise wait for its writer. */
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return optional && errno == ENOENT ? KILN_OK : failure(path, "read it");
  const kiln_status status = read_all(file, path, bytes);
  close(file);
  return status;
}

/* Closing alone would leave the lock with a child that another thread has forked. */
static void unlock(int file) {
  flock(file, LOCK_UN);
  close(file);
}

/* The lock is on the file itself, so whoever waited for it may find that file replaced. */
static kiln_status lock(const char *path, int *file, struct stat *about) {
  for (;; unlock(*file)) {
    *file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (*file < 0)
      return failure(path, "write it");
    if (TEMP_FAILURE_RETRY(flock(*file, LOCK_EX)) != 0 || fstat(*file, about) != 0) {
      /* That is how NFS says that it was replaced. */
      if (errno == ESTALE)
        continue;
      return failure(path, "lock it");
    }
    struct stat named;
    if (stat(path, &named) == 0 && named.st_dev == about->st_dev && named.st_ino == about->st_ino)
      return KILN_OK;
  }
}

static bool write_all(int file, const struct stat *old, const kiln_bytes *bytes) {
  for (size_t done = 0; done < bytes->size;) {
    const ssize_t put = TEMP_FAILURE_RETRY(write(file, bytes->data + done, bytes->size - done));
    if (put < 0)
      return false;
    done += (size_t)put;
  }
  /* Only root may give a file away, and only a member may give it to a group. */
  if (fchown(file, geteuid() == 0 ? old->st_uid : (uid_t)-1, old->st_gid) != 0 && errno != EPERM &&
      errno != EINVAL)
    return false;
  return fchmod(file, old->st_mode & ALLPERMS) == 0 && fsync(file) == 0;
}

static kiln_status replace(const char *path, const struct stat *old, const kiln_bytes *bytes) {
  char real[PATH_MAX], fresh[PATH_MAX + 16];
  if (!realpath(path, real))
    return failure(path, "find it");
  /* The lock makes one name enough, so killed writers leave one file behind at most. */
  snprintf(fresh, sizeof fresh, "%s.kiln-new", real);
  unlink(fresh);
  const int file = open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0)
    return failure(fresh, "create it");
  kiln_status status = write_all(file, old, bytes) ? KILN_OK : failure(path, "write it");
  close(file);
  if (status == KILN_OK && rename(fresh, real) != 0)
    status = failure(path, "replace it");
  if (status != KILN_OK)
    unlink(fresh);
  return status;
}

kiln_status kiln_file_update(const char *path, kiln_file_edit *edit, void *context,
                             kiln_bytes *edited) {
  int file = -1;
  struct stat about;
  kiln_bytes old = {0};
  *edited = (kiln_bytes){0};
  kiln_status status = lock(path, &file, &about);
  status = status == KILN_OK ? read_all(file, path, &old) : status;
  status = status == KILN_OK ? edit(context, &old, edited) : status;
  status = status == KILN_OK ? replace(path, &about, edited) : status;
  free(old.data);
  if (file >= 0)
    unlock(file);
  return status;
}
