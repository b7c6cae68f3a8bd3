/* Tuning files: their text, their keys, and writing them safely. */
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "runtime/tuned.h"

#define RELU "elementwise fn=relu x=f16:64 y=f16:64"
#define HEAD "format: 1\ntuned:\n- model: M\n  target: t\n  records:\n"

static const char clean[] = "# Kiln's tuning records. A rewrite keeps each note, but no comment.\n"
                            "format: 1\n"
                            "tuned:\n"
                            "- model: \"M\"\n"
                            "  target: \"t\"\n"
                            "  records:\n"
                            "  - problem: \"" RELU "\"\n"
                            "    instance: \"b\"\n"
                            "    time_us: 2.050\n";

static kiln_record record_of(const char *problem, const char *instance, double time_us) {
  return (kiln_record){
      .model = "M", .target = "t", .problem = problem, .instance = instance, .time_us = time_us};
}

static void rewrite(const char *path) {
  kiln_tuning *tuning = NULL;
  CHECK_OK(kiln_tuning_open(path, false, &tuning));
  CHECK_OK(kiln_tuning_add(tuning, NULL, 0));
  kiln_tuning_close(tuning);
}

static void check_key(const char *line, const char *key) {
  kiln_problem *problem = problem_of("%s", line), *again = problem_of("%s", key);
  CHECK_TEXT(kiln_problem_describe(problem)->key, key);
  CHECK_TEXT(kiln_problem_describe(again)->key, key);
  CHECK_EQUAL(kiln_problem_describe(again)->compute, kiln_problem_describe(problem)->compute);
  kiln_problem_destroy(problem);
  kiln_problem_destroy(again);
}

TEST(a_key_has_only_what_changes_a_plan) {
  check_key("gemm a=fp16:8x4 b=F16:4x2 alpha=3", "gemm a=f16:8x4 b=f16:4x2 d=f16:8x2");
  check_key("elementwise fn=relu x=f16:64+12 y=f16:64+128",
            "elementwise fn=relu x=f16:64+4 y=f16:64");
  check_key("elementwise fn=relu x=f16:1x4x5:3,1,4 y=f16:1x4x5:7,10,2",
            "elementwise fn=relu x=f16:1x4x5@0,2,1 y=f16:1x4x5:0,10,2");
  check_key("gemm a=f32:8x0:1,5 b=f32:0x2", "gemm a=f32:8x0:1,5 b=f32:0x2 d=f32:8x2");
  check_key("elementwise fn=scale x=i8:9 alpha=3", "elementwise fn=scale x=i8:9 y=i8:9");
  check_key("elementwise fn=axpby a=i8:9 b=i8:9 beta=0.1",
            "elementwise fn=axpby a=i8:9 b=i8:9 y=i8:9 alpha=0.5");
}

TEST(the_text_is_sorted_and_stays_text) {
  enter_folder();
  kiln_record records[] = {record_of("elementwise x=fp16:64 fn=relu", "b", 2.0504),
                           record_of(RELU, "a", 3e6), record_of(RELU, "null", 0)};
  records[2].model = "1e3: #\"x\"";
  records[2].note = "two\nlines, Zo\xc3\xab";
  add_record("one", records[0]);
  CHECK_TEXT(file_text("one"), clean);
  for (int i = 0; i < COUNT(records); i++) {
    add_record("one", records[i]);
    add_record("other", records[COUNT(records) - 1 - i]);
  }
  char *other = strdup(file_text("other"));
  CHECK_TEXT(file_text("one"), other);
  free(other);

  kiln_tuning *tuning = NULL;
  CHECK_OK(kiln_tuning_open("one", false, &tuning));
  for (int pass = 0; pass < 2; pass++) {
    CHECK_TEXT(kiln_tuning_at(tuning, 0)->model, records[2].model);
    CHECK_TEXT(kiln_tuning_at(tuning, 0)->note, records[2].note);
    CHECK_TEXT(kiln_tuning_at(tuning, 0)->instance, "null");
    CHECK_TEXT(kiln_tuning_at(tuning, 1)->instance, "b");
    CHECK_EQUAL(kiln_tuning_at(tuning, 2)->time_us, 3e6);
    CHECK_EQUAL(kiln_tuning_at(tuning, 2)->line, 17);
    CHECK(!kiln_tuning_at(tuning, 3));
    CHECK_OK(kiln_tuning_add(tuning, kiln_tuning_at(tuning, 2), 1));
  }
  kiln_tuning_close(tuning);
}

TEST(files_read_as_people_save_them) {
  enter_folder();
  const char *const saved[] = {
      "\xef\xbb\xbf# mine\r\n\r\nformat: '1'  \r\ntuned:\r\n  - target: T\r\n    records:\r\n\r\n"
      "      - problem: " RELU "  # hot\r\n        time_us: \" 2.05 \"\r\n        instance: b\r\n"
      "    model: M\r\n    level:\r\n",
      "{\"tuned\": [{\"model\": \"M\", \"target\": \"t\", \"level\": null, \"records\": [{problem: "
      "\"elementwise  x=FP16:64 fn=relu\", instance: b, time_us: 205e-2}]}], \"format\": 1.0}",
      "%YAML 1.1\n---\n" HEAD "  - problem: >\n      elementwise fn=relu\n      x=F16:64:1\n"
      "    instance: b\n    time_us: 2.05\n...\n",
      HEAD "  - {problem: '" RELU "', instance: b, time_us: 9}\n---\n" HEAD "  - {problem: '" RELU
           "', instance: b, time_us: 2.05}\n- {model: N, target: t, records: }\n---\n"};
  for (int i = 0; i < COUNT(saved); i++) {
    write_file("file", "%s", saved[i]);
    rewrite("file");
    CHECK_TEXT(file_text("file"), clean);
  }
  write_file("file", "# nothing yet\n");
  CHECK_EQUAL(count_records("file"), 0);
}

static void check_refused(const char *text, const char *cause) {
  kiln_tuning *early = NULL, *tuning = NULL;
  write_file("file", "%s", clean);
  CHECK_OK(kiln_tuning_open("file", false, &early));
  write_file("file", "%s", text);
  CHECK_FAILS(kiln_tuning_open("file", true, &tuning), KILN_INVALID, cause);
  const kiln_record record = record_of(RELU, "c", 1);
  CHECK_FAILS(kiln_tuning_add(early, &record, 1), KILN_INVALID, cause);
  CHECK(strncmp(file_text("file"), text, 8000) == 0);
  CHECK(kiln_tuning_at(early, 0) && !kiln_tuning_at(early, 1));
  kiln_tuning_close(early);
}

TEST(a_damaged_file_is_named_and_left_alone) {
  enter_folder();
  const char *const cases[][2] = {
      {"format: 2\nnew: thing\n", "file:1: the file's format is 2"},
      {"format: 1\ntuned:\n\t- model: M\n", "file:3: YAML allows no tab"},
      {"tuned: []\n", "file:1: the key format is missing"},
      {RELU "\n", "file:1: a tuning file must be a map"},
      {"format: 1\nformat: 1\n", "file:2: the key format is repeated"},
      {HEAD "  - problem: \"elementwise fn", "file:6: found unexpected end of stream"},
      {HEAD "  - problem: p\n    instance: i\n", "file:6: the record has no time_us"},
      {HEAD "  - {problem: p, time_us: 1}\n", "file:6: the record has no instance"},
      {HEAD "  - problem: p\n    time_us: 1,5\n", "file:7: time_us must be a number"},
      {HEAD "  - {problem: p, instance: i, time_us: -1}\n", "file:6: time_us = -1 is outside"},
      {HEAD "  - problem: p\n    instanse: i\n", "file:7: unknown key \"instanse\" in a record"},
      {HEAD "  - problem: \"a\\0b\"\n", "file:6: problem has a NUL"},
      {HEAD "  - problem: \xff\n", "file:6: invalid leading UTF-8"},
      {HEAD "  - &a {problem: p, instance: i, time_us: 1}\n  - *a\n",
       "file:7: a tuning file has no aliases"},
      {"format: 1\ntuned:\n- {model: M, target: cpu, records: [{problem: p, instance: i, time_us: 1}]}",
       "file:3: the record has no level"}};
  for (int i = 0; i < COUNT(cases); i++)
    check_refused(cases[i][0], cases[i][1]);
}

TEST(limits_are_kept) {
  enter_folder();
  static char text[4 << 20] = "format: 1\ntuned: ";
  memset(text + strlen(text), '[', sizeof text - 100);
  check_refused(text, "file:2: a device must be a map");
  for (size_t at = 0; at < sizeof text - 100;)
    at += (size_t)sprintf(text + at, "%%TAG !t%zu! t\n", at);
  check_refused(text, "has no %TAG");
  sprintf(text, HEAD "  - {problem: %09000d, instance: i, time_us: 1}\n", 1);
  check_refused(text, "file:6: the record's problem passes the limit of 8191 bytes");

  kiln_tuning *tuning = NULL;
  CHECK(truncate("file", (16 << 20) + 1) == 0 && mkfifo("pipe", 0600) == 0);
  CHECK_FAILS(kiln_tuning_open("file", true, &tuning), KILN_INVALID, "limit of 16 MiB");
  CHECK_FAILS(kiln_tuning_open("pipe", true, &tuning), KILN_FILE_ERROR, "not a regular file");
  CHECK_FAILS(kiln_tuning_open("none", false, &tuning), KILN_FILE_ERROR, "none: cannot read it");
}

TEST(bad_records_are_refused) {
  enter_folder();
  write_file("file", "%s", clean);
  kiln_tuning *tuning = NULL;
  CHECK_OK(kiln_tuning_open("file", false, &tuning));
  const struct {
    kiln_record record;
    const char *cause;
  } cases[] = {{record_of("gem", "a", 1), "unknown op \"gem\""},
               {record_of(RELU, NULL, 1), "has no instance"},
               {record_of(RELU, "\xff", 1), "instance is not UTF-8"},
               {record_of(RELU, "\xed\xa0\xbd\xed\xb8\x80", 1), "instance is not UTF-8"},
               {record_of(RELU, "\xf4\x90\x80\x80", 1), "instance is not UTF-8"},
               {record_of(RELU, "\xf7\xbf\xbf\xbf", 1), "instance is not UTF-8"},
               {record_of(RELU, "\xc0\x80", 1), "instance is not UTF-8"},
               {record_of(RELU, "a", NAN), "time_us = nan"}};
  for (int i = 0; i < COUNT(cases); i++) {
    const kiln_record both[] = {record_of(RELU, "good", 1), cases[i].record};
    CHECK_FAILS(kiln_tuning_add(tuning, both, 2), KILN_INVALID, cases[i].cause);
    CHECK_TEXT(file_text("file"), clean);
  }
  kiln_tuning_close(tuning);
}

static char *append_utf8(char *to, unsigned code) {
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *to++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
  for (int i = more - 1; i >= 0; i--)
    *to++ = (char)(0x80 | (code >> 6 * i & 0x3f));
  return to;
}

TEST(a_note_is_refused_or_reads_back_for_every_code_point) {
  enum { PER_NOTE = 1024 };
  enter_folder();
  for (unsigned first = 0; first < 0x118000; first += PER_NOTE) {
    char note[4 * PER_NOTE + 1] = "", *end = note;
    for (unsigned code = first + !first; code < first + PER_NOTE; code++)
      end = append_utf8(end, code);
    kiln_record record = record_of(RELU, "a", 1);
    record.note = note;
    kiln_tuning *tuning = NULL;
    CHECK_OK(kiln_tuning_open("file", true, &tuning));
    const bool valid = first < 0xd800 || (first >= 0xe000 && first < 0x110000);
    CHECK_EQUAL(kiln_tuning_add(tuning, &record, 1), valid ? KILN_OK : KILN_INVALID);
    kiln_tuning_close(tuning);
    CHECK_OK(kiln_tuning_open("file", false, &tuning));
    CHECK_EQUAL(strcmp(kiln_tuning_at(tuning, 0)->note, note) == 0, valid);
    kiln_tuning_close(tuning);
    /* Planes 2 to 15 are all alike, and each write waits for the disk. */
    first = first == 0x20000 ? 0x108000 : first;
  }
}

/* "instance=time ..." for each record. */
static void check_listed(kiln_tuning *tuning, const char *wanted) {
  char text[256] = "", *end = text;
  for (size_t i = 0; kiln_tuning_at(tuning, i); i++)
    end += sprintf(end, "%s=%g ", kiln_tuning_at(tuning, i)->instance,
                   kiln_tuning_at(tuning, i)->time_us);
  CHECK_TEXT(text, wanted);
}

TEST(adding_replacing_and_merging) {
  enter_folder();
  write_file("file", HEAD "  - {problem: new_op x=1, instance: future, time_us: 7}\n"
                          "- {model: N, target: t, records: [{problem: '" RELU
                          "', instance: theirs, time_us: 8}]}\n");
  kiln_tuning *tuning = NULL;
  CHECK_OK(kiln_tuning_open("file", false, &tuning));
  const kiln_record records[] = {record_of(RELU, "a", 1), record_of(RELU, "b", 2),
                                 record_of(RELU, "a", 3), record_of(RELU, "c", 4)};
  CHECK_OK(kiln_tuning_add(tuning, records, 2));
  CHECK_OK(kiln_tuning_add(tuning, &records[2], 1));
  check_listed(tuning, "b=2 a=3 future=7 theirs=8 ");
  add_record("shard", records[0]);
  add_record("shard", record_of(RELU, "b", 5));
  CHECK_OK(kiln_tuning_merge(tuning, "shard"));
  CHECK_OK(kiln_tuning_merge(tuning, "file"));
  check_listed(tuning, "a=1 b=2 future=7 theirs=8 ");
  CHECK_FAILS(kiln_tuning_merge(tuning, "none"), KILN_FILE_ERROR, "none: cannot read it");
  CHECK_OK(kiln_tuning_replace(tuning, &records[3], 1));
  check_listed(tuning, "c=4 future=7 theirs=8 ");
  CHECK_MENTIONS(file_text("file"), "\"new_op x=1\"");
  kiln_tuning_close(tuning);
}

TEST(links_and_modes_stay) {
  enter_folder();
  CHECK(mkdir("far", 0700) == 0 && symlink("far/file", "link") == 0);
  add_record("link", record_of(RELU, "a", 1));
  CHECK(chmod("far/file", 0640) == 0);
  add_record("link", record_of(RELU, "b", 1));
  struct stat about;
  CHECK(lstat("link", &about) == 0 && S_ISLNK(about.st_mode));
  CHECK(stat("far/file", &about) == 0 && (about.st_mode & 0777) == 0640);
  CHECK_EQUAL(count_records("far/file"), 2);
}

TEST(a_full_disk_loses_nothing) {
  enter_folder();
  write_file("file", "%s", clean);
  kiln_tuning *tuning = NULL;
  CHECK_OK(kiln_tuning_open("file", false, &tuning));
  struct rlimit usual;
  CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof clean, usual.rlim_max}) == 0);
  const kiln_record record = record_of(RELU, "c", 1);
  const kiln_status status = kiln_tuning_add(tuning, &record, 1);
  CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
  CHECK_FAILS(status, KILN_FILE_ERROR, "file: cannot write it");
  CHECK_TEXT(file_text("file"), clean);
  CHECK(access("file.kiln-new", F_OK) != 0);
  kiln_tuning_close(tuning);
}

static void add_numbered(kiln_tuning *tuning, int number) {
  char line[64];
  snprintf(line, sizeof line, "elementwise fn=relu x=f32:%d", number);
  const kiln_record record = record_of(line, "a", 1);
  CHECK_OK(kiln_tuning_add(tuning, &record, 1));
}

enum { PROCESSES = 4, THREADS = 4, EACH = 6 };

typedef struct writer {
  pthread_t thread;
  kiln_tuning *tuning;
  int first;
} writer;

static void *write_some(void *context) {
  const writer *w = context;
  for (int i = 0; i < EACH; i++)
    add_numbered(w->tuning, w->first + i);
  return NULL;
}

/* Threads share a handle in pairs. */
static void write_in_threads(int process) {
  writer writers[THREADS];
  for (int t = 0; t < THREADS; t++) {
    writers[t] = (writer){.first = (process * THREADS + t) * EACH};
    if (t % 2)
      writers[t].tuning = writers[t - 1].tuning;
    else
      CHECK_OK(kiln_tuning_open("file", true, &writers[t].tuning));
    CHECK(pthread_create(&writers[t].thread, NULL, write_some, &writers[t]) == 0);
  }
  for (int t = 0; t < THREADS; t++)
    CHECK(pthread_join(writers[t].thread, NULL) == 0);
}

TEST(sixteen_writers_lose_nothing) {
  enter_folder();
  for (int process = 0; process < PROCESSES; process++) {
    if (fork() == 0) {
      write_in_threads(process);
      _exit(EXIT_SUCCESS);
    }
  }
  for (int status = 0; wait(&status) > 0;)
    CHECK_EQUAL(status, 0);
  CHECK_EQUAL(count_records("file"), PROCESSES * THREADS * EACH);
}

TEST(a_kill_loses_no_finished_record) {
  enter_folder();
  size_t finished = 0;
  for (int round = 0; round < 25; round++) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
      kiln_tuning *tuning = NULL;
      CHECK_OK(kiln_tuning_open("file", true, &tuning));
      for (int number = (int)finished;; number++) {
        add_numbered(tuning, number);
        CHECK(write(ends[1], "", 1) == 1);
      }
    }
    close(ends[1]);
    char byte = 0;
    CHECK(read(ends[0], &byte, 1) == 1);
    usleep((useconds_t)draw(0, 2000));
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    for (finished++; read(ends[0], &byte, 1) == 1;)
      finished++;
    close(ends[0]);
    const size_t count = count_records("file");
    CHECK(count == finished || count == finished + 1);
  }
}
