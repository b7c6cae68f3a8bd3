/* A text is refused within its bounds, or its layout prints as itself and can be indexed. */
#include "kiln/layout.h"
#include "fuzz/fuzz.h"
#include "kiln/layout/text.h"

static void check_layout(kiln_layout layout, const char *cut_text) {
  const kiln_layout_text shown = kiln_show_layout(layout);
  const char *at = shown.text;
  kiln_layout again = {0};
  HOLDS(!kiln_parse_layout(&at, &again) && strcmp(kiln_show_layout(again).text, shown.text) == 0);
  const kiln_index size = kiln_size(layout.shape);
  if (size > 0)
    HOLDS(kiln_offset(layout, size - 1) >= kiln_offset(layout, size / 2));

  kiln_cut cut = {0};
  if (kiln_parse_cut(&cut_text, &cut))
    return;
  const kiln_tensor slice = kiln_slice(kiln_tensor_of(NULL, 1, KILN_GLOBAL, layout), cut);
  HOLDS(slice.fault || kiln_size(slice.shape) <= size);
}

/* The input is LAYOUT, or LAYOUT;CUT. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = text_of(data, size), *rest = text;
  const char *at = strsep(&rest, ";");
  kiln_layout layout = {0};
  const kiln_fault fault = kiln_parse_layout(&at, &layout);
  HOLDS(at >= text && at <= text + strlen(text));
  if (!fault)
    check_layout(layout, rest ? rest : "");
  free(text);
  return 0;
}
