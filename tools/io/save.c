#include "io/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

outcome draft_open(const char *path, draft *opened) {
  /* Renaming would replace a link, a pipe or a device instead of writing to it. */
  struct stat status;
  const bool special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
  char *temporary = special ? NULL : format_text("%s.%d.part", path, (int)getpid());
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
