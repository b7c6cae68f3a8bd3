#include "packs/file.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kiln/error.h"

#define NO_PACK "it is no pack: kiln_add_pack builds one"

static kiln_status check_bytes(const char *bytes, size_t size) {
  KILN_CHECK(memcmp(bytes, ELFMAG, SELFMAG) == 0, NO_PACK);
  /* The loader would crash on a missing page. A linker puts the section headers last. */
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes;
  KILN_CHECK(header->e_shoff <= size &&
                 (size_t)header->e_shnum * header->e_shentsize <= size - header->e_shoff,
             "the file is cut off after %zu bytes", size);
  const char *mark = memmem(bytes, size, KILN_PACK_MARK, strlen(KILN_PACK_MARK));
  KILN_CHECK(mark, NO_PACK);
  const char *stamp = mark + strlen(KILN_PACK_MARK);
  const int length = (int)strnlen(stamp, (size_t)(bytes + size - stamp));
  KILN_CHECK(length > 0, NO_PACK);
  KILN_CHECK(length == strlen(KILN_STAMP) && memcmp(stamp, KILN_STAMP, (size_t)length) == 0,
             "it was built for Kiln %.*s, and this is Kiln %s: build it again against this one",
             length < 60 ? length : 60, stamp, KILN_STAMP);
  return KILN_OK;
}

static kiln_status check_open_file(int file) {
  struct stat status;
  KILN_CHECK(fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                 status.st_size >= (off_t)sizeof(Elf64_Ehdr),
             NO_PACK);
  const size_t size = (size_t)status.st_size;
  char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED)
    return KILN_FAIL(KILN_FILE_ERROR, "%s", strerror(errno));
  const kiln_status checked = check_bytes(bytes, size);
  munmap(bytes, size);
  return checked;
}

/* Loading a library runs its code, and would bring in the Kiln that it was linked to. */
static kiln_status check_file(const char *path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return KILN_FAIL(KILN_FILE_ERROR, "%s", strerror(errno));
  const kiln_status status = check_open_file(file);
  close(file);
  return status;
}

kiln_status kiln_pack_open(const char *path, void **library, const kiln_pack **pack) {
  KILN_TRY(check_file(path));
  errno = 0;
  *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!*library)
    return KILN_FAIL(errno == ENOMEM ? KILN_OUT_OF_MEMORY : KILN_INVALID, "%s", dlerror());
  const kiln_pack *const *entry = (const kiln_pack *const *)dlsym(*library, "kiln_pack_entry");
  if (!entry) {
    dlclose(*library);
    return KILN_FAIL(KILN_INVALID, NO_PACK);
  }
  *pack = *entry;
  return KILN_OK;
}
