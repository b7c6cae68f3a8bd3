/* MIOpenDriver conv. A transposed convolution is a plain one with its input and output exchanged.
 */
#include "logs/miopen.h"

static const flag flags[] = {{"forw", 'F', FLAG_READ, "0"},
                             {"mode", 'm', FLAG_READ, "conv"},
                             {"spatial_dim", '_', FLAG_READ, "2"},
                             {"batchsize", 'n', FLAG_READ, "100"},
                             {"out_channels", 'k', FLAG_READ, "32"},
                             {"group_count", 'g', FLAG_READ, "1"},
                             {"in_d", '!', FLAG_READ, "32"},
                             {"fil_d", '@', FLAG_READ, "3"},
                             {"fil_h", 'y', FLAG_READ, "3"},
                             {"fil_w", 'x', FLAG_READ, "3"},
                             {"conv_stride_d", '#', FLAG_READ, "1"},
                             {"conv_stride_h", 'u', FLAG_READ, "1"},
                             {"conv_stride_w", 'v', FLAG_READ, "1"},
                             {"dilation_d", '^', FLAG_READ, "1"},
                             {"dilation_h", 'l', FLAG_READ, "1"},
                             {"dilation_w", 'j', FLAG_READ, "1"},
                             {"pad_d", '$', FLAG_READ, "0"},
                             {"pad_h", 'p', FLAG_READ, "0"},
                             {"pad_w", 'q', FLAG_READ, "0"},
                             {"pad_mode", 'z', FLAG_READ, "default"},
                             {"trans_output_pad_d", '%', FLAG_READ, "0"},
                             {"trans_output_pad_h", 'Y', FLAG_READ, "0"},
                             {"trans_output_pad_w", 'X', FLAG_READ, "0"},
                             {"in_layout", 'I', FLAG_READ, NULL},
                             {"fil_layout", 'f', FLAG_READ, NULL},
                             {"out_layout", 'O', FLAG_READ, NULL},
                             {"bias", 'b', FLAG_READ, "0"},
                             {"pad_val", 'r', FLAG_FIXED, "0"},
                             {"tensor_vect", 'Z', FLAG_FIXED, "0"},
                             {"vector_length", 'L', FLAG_FIXED, "1"},
                             {"in_cast_type", 'U', FLAG_FIXED, "-1"},
                             {"wei_cast_type", 'R', FLAG_FIXED, "-1"},
                             {"out_cast_type", 'T', FLAG_FIXED, "-1"},
                             {"math_type", 'M', FLAG_HARNESS, NULL},
                             {"search", 's', FLAG_HARNESS, NULL},
                             {"solution", 'S', FLAG_HARNESS, NULL},
                             {"dump_output", 'o', FLAG_HARNESS, NULL},
                             {"in_data", 'd', FLAG_HARNESS, NULL},
                             {"weights", 'e', FLAG_HARNESS, NULL},
                             {"in_bias", 'a', FLAG_HARNESS, NULL},
                             {"dout_data", 'D', FLAG_HARNESS, NULL},
                             {"gpubuffer_check", 'G', FLAG_HARNESS, NULL},
                             {0}};

/* The bits of --forw, where 0 is all. */
enum { FORWARD = 1, BACKWARD_DATA = 2, BACKWARD_WEIGHT = 4 };
enum { PAD_AS_GIVEN, PAD_SAME, PAD_VALID };

typedef struct conv {
  int rank; /* the spatial axes */
  bool transposed;
  int64_t groups;
  int64_t in[2 + KILN_CONV_RANK], filter[2 + KILN_CONV_RANK], out[2 + KILN_CONV_RANK];
  int64_t stride[KILN_CONV_RANK], dilation[KILN_CONV_RANK], pad[KILN_CONV_RANK];
} conv;

/* The depth's flags are unread in two dimensions, where logs give them any value. */
static void read_axes(bench_command *line, int rank, const char *stem, int64_t least,
                      int64_t *values) {
  for (int i = 0; i < rank; i++) {
    char name[32];
    snprintf(name, sizeof name, "%s_%c", stem, "dhw"[KILN_CONV_RANK - rank + i]);
    values[i] = flag_size(line, name, least);
  }
}

/* The driver heeds the mode only for a plain convolution whose taps are not spread out. */
static void apply_pad_mode(bench_command *line, conv *of) {
  const int mode = flag_choice(line, "pad_mode", "default|same|valid");
  bool dilated = false, wide = false;
  for (int i = 0; i < of->rank; i++) {
    dilated |= of->dilation[i] > 1;
    wide |= of->filter[2 + i] > 1;
  }
  if (mode == PAD_AS_GIVEN || of->transposed || (dilated && wide))
    return;
  for (int i = 0; i < of->rank; i++) {
    const int64_t spare = of->in[2 + i] % of->stride[i];
    const int64_t both = of->filter[2 + i] - (spare > 0 ? spare : of->stride[i]);
    of->pad[i] = mode == PAD_SAME && both > 0 ? both / 2 : 0;
  }
}

static void find_output(bench_command *line, conv *of) {
  int64_t extra[KILN_CONV_RANK] = {0};
  if (of->transposed)
    read_axes(line, of->rank, "trans_output_pad", 0, extra);
  for (int i = 0; i < of->rank; i++) {
    const int64_t window = of->dilation[i] * (of->filter[2 + i] - 1) + 1;
    const int64_t room = of->in[2 + i] + 2 * of->pad[i] - window;
    of->out[2 + i] = of->transposed
                         ? (of->in[2 + i] - 1) * of->stride[i] + window - 2 * of->pad[i] + extra[i]
                     : room < 0 ? 0
                                : room / of->stride[i] + 1;
    if (of->out[2 + i] < 1)
      refuse(line, "the filter and the padding leave no output");
  }
}

static conv read_conv(bench_command *line) {
  conv of = {.rank = (int)flag_whole(line, "spatial_dim", 2, KILN_CONV_RANK),
             .transposed = flag_choice(line, "mode", "conv|trans"),
             .groups = flag_size(line, "group_count", 0)};
  of.groups += of.groups == 0;
  of.in[0] = of.out[0] = flag_size(line, "batchsize", 1);
  of.in[1] = flag_size(line, "in_channels", 1);
  of.out[1] = flag_size(line, "out_channels", 1);
  /* MIOpen's log gives a transposed convolution's for one group. */
  of.out[1] *= of.transposed && line->from_miopens_log ? of.groups : 1;
  if (of.rank == 2 && !flag_given(line, "spatial_dim") && flag_given(line, "in_d") &&
      flag_size(line, "in_d", 0) > 1)
    caveat_flag(line, "in_d",
                "without --spatial_dim 3, the driver has no depth, and nor does Kiln");
  if (of.in[1] % of.groups != 0 || of.out[1] % of.groups != 0)
    refuse_flag(line, "group_count", "it must divide both counts of channels");
  of.filter[0] = of.transposed ? of.in[1] : of.out[1];
  of.filter[1] = (of.transposed ? of.out[1] : of.in[1]) / of.groups;
  read_axes(line, of.rank, "in", 1, &of.in[2]);
  read_axes(line, of.rank, "fil", 1, &of.filter[2]);
  read_axes(line, of.rank, "conv_stride", 1, of.stride);
  read_axes(line, of.rank, "dilation", 1, of.dilation);
  read_axes(line, of.rank, "pad", 0, of.pad);
  apply_pad_mode(line, &of);
  find_output(line, &of);
  return of;
}

static void end_problem(FILE *to, const conv *of) {
  const char *const keys[] = {" stride=", " dilation=", " pad="};
  const int64_t *const values[] = {of->stride, of->dilation, of->pad};
  for (int key = 0; key < 3; key++)
    for (int i = 0; i < of->rank; i++)
      fprintf(to, "%s%" PRId64, i > 0 ? "," : keys[key], values[key][i]);
  fprintf(to, " groups=%" PRId64 "\n", of->groups);
}

static void write_problem(bench_command *line, const conv *of, const char *type, int direction) {
  const tensor_text in = miopen_tensor(line, type, 2 + of->rank, of->in, "in_layout");
  const tensor_text w = miopen_tensor(line, type, 2 + of->rank, of->filter, "fil_layout");
  const tensor_text out = miopen_tensor(line, type, 2 + of->rank, of->out, "out_layout");
  const char *x = of->transposed ? out.text : in.text, *y = of->transposed ? in.text : out.text;
  if (direction == BACKWARD_WEIGHT)
    fprintf(line->problems, "conv_bwd_weight x=%s dy=%s dw=%s", x, y, w.text);
  else if ((direction == FORWARD) == of->transposed)
    fprintf(line->problems, "conv_bwd_data dy=%s w=%s dx=%s", y, w.text, x);
  else
    fprintf(line->problems, "conv_fwd x=%s w=%s y=%s", x, w.text, y);
  if (flag_on(line, "bias") && direction == FORWARD && !of->transposed)
    fprintf(line->problems, " bias=%s:%" PRId64, type, of->out[1]);
  end_problem(line->problems, of);
}

void translate_miopen_conv(bench_command *line, const char *type) {
  flags_read(line, 1, flags, miopen_flags);
  const conv of = read_conv(line);
  const int64_t mask = flag_whole(line, "forw", 0, FORWARD | BACKWARD_DATA | BACKWARD_WEIGHT);
  for (int direction = FORWARD; direction <= BACKWARD_WEIGHT; direction *= 2)
    if (mask == 0 || mask & direction)
      write_problem(line, &of, type, direction);
  if (flag_on(line, "bias") && (mask != FORWARD || of.transposed))
    caveat_flag(line, "bias", "only a plain forward convolution gets the bias");
}
