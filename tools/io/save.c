#include "io/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Renaming would replace a link, a pipe or a device instead of writing to it. */
static bool is_special(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

outcome draft_check(const char *path) {
  struct stat status;
  if (!*path)
    return FAIL(BAD_INPUT, "cannot write a file whose name is empty");
  if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
    return FAIL(BAD_INPUT, "cannot write %s: %s", path, strerror(EISDIR));
  if (is_special(path))
    return access(path, W_OK) == 0 ? SUCCEEDED
                                   : FAIL(BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
  draft probe;
  TRY(draft_open(path, &probe));
  fclose(probe.file);
  remove(probe.temporary);
  free(probe.temporary);
  return SUCCEEDED;
}

outcome draft_open(const char *path, draft *opened) {
  char *temporary = is_special(path) ? NULL : format_text("%s.%d.part", path, (int)getpid());
  *opened = (draft){fopen(temporary ? temporary : path, "wb"), path, temporary};
  if (opened->file)
    return SUCCEEDED;
  set_failure("cannot write %s: %s", path, strerror(errno));
  free(temporary);
  return BAD_INPUT;
}

outcome draft_commit(draft *written) {
  bool whole = !ferror(written->file);
  whole &= fclose(written->file) == 0;
  whole = whole && (!written->temporary || rename(written->temporary, written->path) == 0);
  if (!whole)
    set_failure("cannot write %s: %s", written->path, strerror(errno));
  if (!whole && written->temporary)
    remove(written->temporary);
  free(written->temporary);
  return whole ? SUCCEEDED : FAILED;
}
