/* Lists of work, for streams and graphs. */
#include "hip/stand_in/internal.h"

void work_append(work_list *list, work *item) {
  item->next = NULL;
  *(list->last ? &list->last->next : &list->first) = item;
  list->last = item;
}

void work_append_copies(work_list *list, const work_list *from) {
  for (const work *item = from->first; item; item = item->next) {
    const size_t bytes = sizeof *item + item->args_bytes;
    work_append(list, memcpy(zeroed(bytes), item, bytes));
  }
}

void work_clear(work_list *list) {
  while (list->first) {
    work *gone = list->first;
    list->first = gone->next;
    free(gone);
  }
  list->last = NULL;
}
