/* MIOpenDriver pool. */
#include <ctype.h>
#include <string.h>

#include "logs/miopen.h"

static const flag flags[] = {{"forw", 'F', FLAG_READ, "0"},
                             {"mode", 'm', FLAG_READ, "max"},
                             /* Newer releases take descriptors, with the letters W, D, O and H. */
                             {"input", 0, FLAG_READ, NULL},
                             {"dinput", 0, FLAG_FIXED, ""},
                             {"output", 'O', FLAG_FIXED, ""},
                             {"doutput", 0, FLAG_FIXED, ""},
                             {"spatial_dim", 'd', FLAG_READ, "2"},
                             {"batchsize", 'n', FLAG_READ, "100"},
                             {"in_d", 'D', FLAG_READ, "32"},
                             {"win_d", 'Z', FLAG_READ, "3"},
                             {"win_h", 'y', FLAG_READ, "3"},
                             {"win_w", 'x', FLAG_READ, "3"},
                             {"pool_stride_d", 's', FLAG_READ, "1"},
                             {"pool_stride_h", 'v', FLAG_READ, "1"},
                             {"pool_stride_w", 'u', FLAG_READ, "1"},
                             {"pad_d", 'o', FLAG_READ, "0"},
                             {"pad_h", 'p', FLAG_READ, "0"},
                             {"pad_w", 'q', FLAG_READ, "0"},
                             {"pad_mode", 'z', FLAG_READ, "default"},
                             {"index_position", 'M', FLAG_READ, "0"},
                             {"index_type", 'I', FLAG_READ, "miopenIndexUint8"},
                             {"pad_val", 'r', FLAG_FIXED, "0"},
                             /* Releases disagree on which axis each of these is. */
                             {"pool_stride_0", 0, FLAG_FIXED, "1"},
                             {"pool_stride_1", 0, FLAG_FIXED, "1"},
                             {"print", 'P', FLAG_HARNESS, NULL},
                             {"in_data", 'j', FLAG_HARNESS, NULL},
                             {"out_data", 'k', FLAG_HARNESS, NULL},
                             {"dump_root", 'l', FLAG_HARNESS, NULL},
                             {"mt", 'U', FLAG_HARNESS, NULL},
                             {0}};

enum { MOST_SPATIAL = 3 };
enum { MAXIMUM, AVERAGE, AVERAGE_WITH_PADDING };
enum { PAD_AS_GIVEN, PAD_SAME, PAD_VALID };
enum { WINDOW, STRIDE, PAD_LO, PAD_HI, SETTINGS };

typedef struct pool {
  int rank; /* the spatial axes */
  int mode;
  number_list shape;
  tensor_text x;
  int64_t settings[SETTINGS][MOST_SPATIAL];
} pool;

static void read_sizes(bench_command *line, const char *type, pool *of) {
  number_list *shape = &of->shape;
  *shape = (number_list){2, {flag_size(line, "batchsize", 1), flag_size(line, "in_channels", 1)}};
  if (flag_whole(line, "spatial_dim", 2, MOST_SPATIAL) == MOST_SPATIAL)
    shape->at[shape->count++] = flag_size(line, "in_d", 1);
  else if (flag_given(line, "in_d") && flag_size(line, "in_d", 0) > 1)
    caveat_flag(line, "in_d",
                "without --spatial_dim 3, the driver has no depth, and nor does Kiln");
  shape->at[shape->count++] = flag_size(line, "in_h", 1);
  shape->at[shape->count++] = flag_size(line, "in_w", 1);
  of->x = miopen_strided(type, shape, NULL);
}

static void read_strides(bench_command *line, const char *type, const char *name, const char *text,
                         pool *of) {
  number_list strides;
  if (*miopen_numbers(line, name, text, 'x', 0, &strides) || strides.count != of->shape.count)
    refuse_flag(line, name, "expected a stride for each size");
  of->x = miopen_strided(type, &of->shape, &strides);
  bool descending = true;
  for (int i = 1; i < strides.count; i++)
    descending &= strides.at[i] <= strides.at[i - 1];
  if (!descending && !line->from_miopens_log)
    caveat_flag(line, name, "Kiln's output has the input's order, where the driver's is row-major");
}

/* The sizes, and after a comma either strides or letters such as NHWC. */
static void read_descriptor(bench_command *line, const char *type, const char *name, pool *of) {
  const char *const others[] = {"spatial_dim", "batchsize", "in_channels", "in_d", "in_h", "in_w"};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    if (flag_given(line, others[i]) && strcmp(others[i], name) != 0)
      refuse_flag(line, others[i], "Kiln cannot honour it beside the input's descriptor");
  const char *rest = miopen_numbers(line, name, flag_text(line, name), 'x', 1, &of->shape);
  if (of->shape.count != 4 && of->shape.count != 5) {
    refuse_flag(line, name, "expected 4 or 5 sizes");
    of->shape.count = 0;
  } else if (*rest && isdigit((unsigned char)rest[1])) {
    read_strides(line, type, name, rest + 1, of);
  } else {
    of->x =
        miopen_ordered(line, type, of->shape.count, of->shape.at, name, *rest ? rest + 1 : NULL);
  }
}

static void read_axis(bench_command *line, pool *of, int i) {
  const char *const stems[] = {"win", "pool_stride", "pad"};
  char names[PAD_HI][32];
  for (int s = WINDOW; s <= PAD_LO; s++) {
    snprintf(names[s], sizeof names[s], "%s_%c", stems[s], "dhw"[MOST_SPATIAL - of->rank + i]);
    of->settings[s][i] = flag_size(line, names[s], s != PAD_LO);
  }
  const int64_t size = of->shape.at[2 + i], window = of->settings[WINDOW][i],
                stride = of->settings[STRIDE][i], given = of->settings[PAD_LO][i];
  const int mode = flag_choice(line, "pad_mode", "default|same|valid");
  const int64_t overhang = (size - 1) / stride * stride + window - size;
  const int64_t both = mode == PAD_AS_GIVEN               ? 2 * given
                       : mode == PAD_SAME && overhang > 0 ? overhang
                                                          : 0;
  of->settings[PAD_LO][i] = both / 2;
  of->settings[PAD_HI][i] = both - both / 2;
  if (both / 2 != given)
    caveat_flag(line, names[PAD_LO], "Kiln pads as --pad_mode says, unlike MIOpen's kernels");
  if (window > size + both)
    refuse_flag(line, names[WINDOW], "the window is larger than the padded input");
}

static const char *index_type(bench_command *line, const pool *of) {
  enum { U8, U16, U32, U64 };
  const int asked = flag_choice(
      line, "index_type", "miopenIndexUint8|miopenIndexUint16|miopenIndexUint32|miopenIndexUint64");
  double places = 1;
  for (int i = 0; i < of->rank; i++)
    places *= (double)of->shape.at[2 + i];
  const int used = asked == U64 || places - 1 > INT32_MAX   ? U64
                   : asked == U8 && places - 1 <= UINT8_MAX ? U8
                                                            : U32;
  if (used != asked)
    caveat_flag(line, "index_type",
                used == U64 ? "Kiln's indices are i64" : "Kiln's indices are i32");
  if (flag_whole(line, "index_position", 0, 1) == 0 && of->rank == 2)
    caveat_flag(line, "index_position", "Kiln's indices count in the image, not in the window");
  return used == U8 ? "u8" : used == U32 ? "i32" : "i64";
}

static void end_problem(FILE *to, const pool *of, const char *indices) {
  const char *const keys[] = {" window=", " stride=", " pad_lo=", " pad_hi="};
  const char *const kinds[] = {"max", "avg", "avg count_pad=yes"};
  for (int s = 0; s < SETTINGS; s++)
    for (int i = 0; i < of->rank; i++)
      fprintf(to, "%s%" PRId64, i > 0 ? "," : keys[s], of->settings[s][i]);
  if (indices)
    fprintf(to, " indices=%s", indices);
  fprintf(to, " kind=%s\n", kinds[of->mode]);
}

void translate_miopen_pool(bench_command *line, const char *type) {
  flags_read(line, 1, flags, miopen_flags);
  pool of = {.mode = flag_choice(line, "mode", "max|avg|avg_in")};
  if (flag_given(line, "input"))
    read_descriptor(line, type, "input", &of);
  else if (strchr(flag_text(line, "in_w"), 'x'))
    read_descriptor(line, type, "in_w", &of);
  else
    read_sizes(line, type, &of);
  of.rank = of.shape.count - 2;
  for (int i = 0; i < of.rank; i++)
    read_axis(line, &of, i);
  int passes = miopen_passes(line, true);
  /* Newer logs write a backward call as -F 0, though the forward call has its own line. */
  if (line->from_miopens_log && passes != MIOPEN_FORWARD)
    passes = MIOPEN_BACKWARD;
  if (line->from_miopens_log && passes == MIOPEN_FORWARD && of.mode == MAXIMUM)
    caveat_flag(line, "forw", "the log does not say if indices are kept, and Kiln keeps none");
  const char *indices =
      of.mode == MAXIMUM && passes & MIOPEN_BACKWARD ? index_type(line, &of) : NULL;
  if (passes & MIOPEN_FORWARD) {
    fprintf(line->problems, "pool_fwd x=%s", of.x.text);
    end_problem(line->problems, &of, indices);
  }
  if (passes & MIOPEN_BACKWARD) {
    fprintf(line->problems, "pool_bwd dy=%s dx=%s", type, of.x.text);
    end_problem(line->problems, &of, indices);
  }
}
