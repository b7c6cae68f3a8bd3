/* Runs the test that the command line names, on the device that it names. */
#include <stdlib.h>

#include "selftest/suite.h"
#include "support/test.h"

enum { MOST_TESTS = 64 };

static struct test {
  const char *name;
  void (*body)(void);
} tests[MOST_TESTS];
static int test_count;
static const char *device_name = "cpu";
static kiln_device *device;
static const char *op_name;

void add_test(const char *name, void (*body)(void)) {
  CHECK(test_count < MOST_TESTS);
  tests[test_count++] = (struct test){name, body};
}

const char *test_op(void) {
  CHECK_THAT(op_name, "name this test as TEST/OP");
  return op_name;
}

const char *test_device_name(void) {
  return strcmp(device_name, "gpu") == 0 ? "auto" : device_name;
}

kiln_device *test_device(void) {
  if (device)
    return device;
  const bool gpu = strcmp(device_name, "gpu") == 0;
  const kiln_status status = kiln_device_open(test_device_name(), &device);
  if (status == KILN_NO_DEVICE && strncmp(device_name, "cpu/", strlen("cpu/")) == 0)
    skip(kiln_last_error());
  CHECK_OK(status);
  if (gpu && kiln_device_describe(device)->level)
    skip("there is no GPU of a built target");
  return device;
}

bool is_simulated(void) {
  return suite_size_for(kiln_device_describe(test_device())) == KILN_SUITE_SMALL;
}

int main(int argc, char **argv) {
  CHECK_THAT(argc == 2 || argc == 3, "usage: %s TEST[/OP] [DEVICE]", argv[0]);
  device_name = argc == 3 ? argv[2] : device_name;
  char *slash = strchr(argv[1], '/');
  if (slash) {
    *slash = '\0';
    op_name = slash + 1;
  }
  const struct test *test = tests;
  while (test < tests + test_count && strcmp(test->name, argv[1]) != 0)
    test++;
  CHECK_THAT(test < tests + test_count, "there is no test named %s", argv[1]);
  test->body();
  kiln_device_close(device);
  return EXIT_SUCCESS;
}
