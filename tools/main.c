/* The kiln command: reads the options, and hands over to a subcommand. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "interrupt.h"

static const command *const commands[] = {&devices_command, &list_command,    &explain_command,
                                          &run_command,     &profile_command, &tune_command,
                                          &suggest_command, &merge_command,   &workload_command,
                                          &report_command,  &layout_command,  &selftest_command};
enum { COMMAND_COUNT = sizeof commands / sizeof commands[0], FIRST_OPTION = 256 };

static const struct {
  const char *name, *value, *help;
} options[OPTION_COUNT] = {
    [OPTION_DEVICE] = {"device", "NAME", "auto (the default), cpu, hip:N or cuda:N"},
    [OPTION_TARGET] = {"target", "NAME", "a built target, such as sm_90a; it needs no GPU"},
    [OPTION_FILE] = {"file", "FILE", "or -f: problem lines, or a log, where - is standard input"},
    [OPTION_OUTPUT] = {"output", "FILE", "or -o: the tuning file, which keeps its other records"},
    [OPTION_RETUNE] = {"retune", NULL, "also measure the problems that have a record"},
    [OPTION_INSTANCE] = {"instance", "NAME", "use this instance instead of the registry's pick"},
    [OPTION_TIME_TOP] = {"time-top", "N",
                         "without a tuning record, pick by timing the N best estimates"},
    [OPTION_NONDETERMINISTIC] = {"allow-nondeterministic", NULL,
                                 "allow plans whose results may differ from run to run"},
    [OPTION_OUT] = {"out", "NAME=FILE", "save an output as .npy; may be repeated"},
    [OPTION_VERIFY] = {"verify", NULL, "check the result against the float64 reference"},
    [OPTION_TIME] = {"time", NULL, "also measure the time of a run"},
    [OPTION_SEED] = {"seed", "N", "for the random values (0)"},
    [OPTION_DATA] =
        {"data", "KIND",
         "of those values: random (the default), integers, positive, or bits for any pattern"},
    [OPTION_TOP] = {"top", "N", "only the N instances with the best estimates"},
    [OPTION_SKIP_ESTIMATE] =
        {"skip-estimate", "R",
         "skip an instance whose estimate is over R times the best time, or never"},
    [OPTION_SKIP_SLOW] = {"skip-slow", "R",
                          "skip one whose first run takes over R times the best time, or never"},
    [OPTION_NO_VERIFY] = {"no-verify", NULL, "only time them, which is much quicker"},
    [OPTION_BUDGET] = {"budget", "US",
                       "microseconds for each timing (5000 on a GPU, 100000 on the CPU)"},
    [OPTION_ROUNDS] = {"rounds", "N", "then time the leaders and the pick N more times, by turns"},
    [OPTION_SHARD] =
        {"shard", "I/N",
         "take every Nth problem from the Ith, counting from 0; mpirun and srun set it"},
    [OPTION_TIMEOUT] = {"timeout", "SECONDS",
                        "fail an instance that takes longer over one problem (60)"},
    [OPTION_CSV] = {"csv", "FILE", "save a row for each instance of each problem"},
    [OPTION_HTML] = {"html", "FILE", "save a report with charts, as one page"},
    [OPTION_ALL] = {"all", NULL, "show every instance, and each one's reason for refusing"},
    [OPTION_SLICE] = {"slice", "CUT", "first take a slice, such as ((1,0:2),3)"},
    [OPTION_TILE] = {"tile", "TUPLE", "divide it into tiles of this shape"},
    [OPTION_BLOCK] = {"block", "TUPLE", "and take the tile at this coordinate"},
    [OPTION_TILE_STEPS] = {"tile-steps", "TUPLE",
                           "how many consecutive elements a block takes of each leaf"},
    [OPTION_THREADS] = {"threads", "TUPLE", "then divide it among threads of this shape"},
    [OPTION_THREAD] = {"thread", "N", "and take this thread's share"},
    [OPTION_STEPS] = {"steps", "TUPLE",
                      "how many consecutive elements a thread takes of each leaf"},
    [OPTION_RAKED] = {"raked", NULL, "owners interleave (the default)"},
    [OPTION_PACKED] = {"packed", NULL, "each owner has a contiguous run"},
    [OPTION_SVG] = {"svg", "FILE", "draw the grid in colour"},
    [OPTION_PACK] = {"pack", "FILE", "first load a pack of more instances; may be repeated"},
    [OPTION_JSON] = {"json", NULL, "print one JSON object a line"},
    [OPTION_HELP] = {"help", NULL, "show this"},
};

static void show_problem_help(void) {
  fputs(
      "\nA PROBLEM is an op and key=value words. A tensor is TYPE:D0xD1x... or [TYPE:]FILE.npy, then\n"
      "perhaps :STRIDES or @AXIS-ORDER, then perhaps +OFFSET. The types are:\n ",
      stdout);
  for (kiln_type type = 1; kiln_type_describe(type); type++)
    printf(" %s", kiln_type_name(type));
  puts("\nHere is a problem of each op:");
  for (size_t i = 0; kiln_op_at(i); i++)
    printf("  %s\n", example_of(kiln_op_at(i)));
}

static bool takes(const command *which, int option) {
  return which->options >> option & 1 || option >= OPTION_PACK;
}

static void show_commands(void) {
  puts("Usage: kiln COMMAND [ARGUMENT]... [OPTION]...\n");
  table rows;
  table_start(&rows, "ll", "Commands:");
  for (int i = 0; i < COMMAND_COUNT; i++)
    table_add(&rows, "  %s %s\t%s", commands[i]->name, commands[i]->arguments,
              commands[i]->summary);
  table_finish(&rows);
  show_problem_help();
  puts(
      "\n`kiln COMMAND --help` gives its options, and `kiln --version` the version. The exit status is\n"
      "0 on success, 1 when a run or a verification fails, and 2 for bad input.");
}

static const char *help_of(const command *which, int option) {
  for (const option_help *own = which->own_help; own && own->text; own++)
    if ((int)own->id == option)
      return own->text;
  return options[option].help;
}

static void show_help(const command *which) {
  printf("Usage: kiln %s %s%s[OPTION]...\n\n%s.\n\n", which->name, which->arguments,
         *which->arguments ? " " : "", which->summary);
  table rows;
  table_start(&rows, "ll", "Options:");
  for (int i = 0; i < OPTION_COUNT; i++)
    if (takes(which, i))
      table_add(&rows, "  --%s %s\t%s", options[i].name, options[i].value ? options[i].value : "",
                help_of(which, i));
  table_finish(&rows);
  if (strcmp(which->arguments, "PROBLEM") == 0)
    show_problem_help();
  if (*which->example)
    printf("\nExample:\n  kiln %s %s\n", which->name, which->example);
}

const char *option_name(option_id id) {
  return options[id].name;
}

outcome option_number(const invocation *call, option_id id, int64_t least, int64_t *value) {
  const char *text = call->option[id];
  if (!text)
    return SUCCEEDED;
  char *end = NULL;
  errno = 0;
  *value = strtoll(text, &end, 10);
  if (end == text || *end || errno || *value < least)
    return FAIL(BAD_INPUT, "--%s %s: expected a whole number, %" PRId64 " or more",
                options[id].name, text, least);
  return SUCCEEDED;
}

outcome option_ratio(const invocation *call, option_id id, double *value) {
  const char *text = call->option[id];
  if (!text)
    return SUCCEEDED;
  char *end = NULL;
  *value = strtod(text, &end);
  if (strcmp(text, "never") != 0 && (*end || !(*value >= 1)))
    return FAIL(BAD_INPUT, "--%s %s: expected a ratio of 1 or more, or never", options[id].name,
                text);
  return SUCCEEDED;
}

static outcome read_options(int argc, char **argv, invocation *call) {
  struct option known[OPTION_COUNT + 2] = {[OPTION_COUNT] = {"version", no_argument, NULL, 'V'}};
  for (int i = 0; i < OPTION_COUNT; i++)
    known[i] = (struct option){options[i].name, options[i].value != NULL, NULL, FIRST_OPTION + i};
  for (int found = 0; (found = getopt_long(argc, argv, ":f:o:h", known, NULL)) != -1;) {
    if (found == ':')
      return FAIL(BAD_INPUT, "%s needs a value", argv[optind - 1]);
    if (found == '?')
      return optopt > 0 && optopt < FIRST_OPTION
                 ? FAIL(BAD_INPUT, "unknown option \"-%c\" (see --help)", optopt)
                 : FAIL(BAD_INPUT, "unknown option \"%s\" (see --help)", argv[optind - 1]);
    if (found == 'V') {
      printf("kiln %s\n", kiln_version());
      exit(SUCCEEDED);
    }
    const int id = found == 'f'   ? OPTION_FILE
                   : found == 'o' ? OPTION_OUTPUT
                   : found == 'h' ? OPTION_HELP
                                  : found - FIRST_OPTION;
    if (id == OPTION_OUT && call->out_count == KILN_MAX_OUTPUTS)
      return FAIL(BAD_INPUT, "--out passes the limit of %d files", KILN_MAX_OUTPUTS);
    if (id == OPTION_OUT)
      call->outs[call->out_count++] = optarg;
    else if (id == OPTION_PACK)
      TRY_KILN(kiln_pack_load(optarg));
    else if (call->option[id] && optarg && strcmp(call->option[id], optarg) != 0)
      return FAIL(BAD_INPUT, "--%s is given twice", options[id].name);
    call->option[id] = optarg ? optarg : "";
  }
  call->arguments = argv + optind;
  call->argument_count = argc - optind;
  return SUCCEEDED;
}

static outcome dispatch(int argc, char **argv) {
  invocation call = {0};
  TRY(read_options(argc, argv, &call));
  if (call.argument_count > 0 && strcmp(call.arguments[0], "help") == 0) {
    call.option[OPTION_HELP] = "";
    call.arguments++, call.argument_count--;
  }
  if (call.argument_count == 0) {
    show_commands();
    return call.option[OPTION_HELP] ? SUCCEEDED : FAIL(BAD_INPUT, "expected a command");
  }
  const command *which = NULL;
  for (int i = 0; i < COMMAND_COUNT; i++)
    which = strcmp(commands[i]->name, call.arguments[0]) == 0 ? commands[i] : which;
  if (!which)
    return FAIL(BAD_INPUT, "unknown command \"%s\" (see --help)", call.arguments[0]);
  call.arguments++, call.argument_count--;
  for (int i = 0; i < OPTION_COUNT; i++)
    if (call.option[i] && !takes(which, i))
      return FAIL(BAD_INPUT, "%s has no option --%s (see kiln %s --help)", which->name,
                  options[i].name, which->name);
  if (!call.option[OPTION_HELP])
    return which->run(&call);
  show_help(which);
  return SUCCEEDED;
}

int main(int argc, char **argv) {
  outcome result = dispatch(argc, argv);
  if ((fflush(stdout) != 0 || ferror(stdout)) && result == SUCCEEDED)
    result = FAIL(FAILED, "cannot write the output");
  if (result != SUCCEEDED)
    fprintf(stderr, "kiln: %s\n", last_failure());
  pass_on_interrupt();
  return result;
}
