/* Loading packs. EXAMPLE_PACK is examples/pack, and the others overlap it in one way each. */
/* ctest: builds=release needs=cpu links=kiln_every_pack */
#include <sys/stat.h>
#include <sys/time.h>

#include "runtime/tuned.h"
#include "support/sweep.h"

#define SOFTSIGN "elementwise fn=softsign_scale x=f32:100"

static size_t count_instances(void) {
  const char *last = "";
  size_t count = 0;
  for (const kiln_instance *each = NULL; (each = kiln_instance_at("cpu", count)); count++) {
    CHECK(strcmp(last, kiln_instance_describe(each)->name) < 0);
    last = kiln_instance_describe(each)->name;
  }
  return count;
}

static const char *pack_of(const char *name) {
  const kiln_instance *instance = NULL;
  CHECK_OK(kiln_instance_find(test_device(), name, &instance));
  return kiln_instance_describe(instance)->pack;
}

TEST(its_instances_run_beside_the_built_in_ones) {
  kiln_problem *problem = NULL;
  CHECK_FAILS(kiln_problem_parse(SOFTSIGN, &problem), KILN_INVALID, "unknown function");
  const size_t before = count_instances();
  CHECK_OK(kiln_pack_load(EXAMPLE_PACK));
  const size_t after = count_instances();
  CHECK(after > before);
  CHECK_OK(kiln_pack_load(EXAMPLE_PACK));
  CHECK_EQUAL(count_instances(), after);

  CHECK_MENTIONS(pack_of("elementwise_cpu_flat_add_u4"), "/example_pack.so");
  CHECK(!pack_of("elementwise_cpu_general_add"));
  CHECK(verify_line(SOFTSIGN, NULL, NULL) >= 4);
  CHECK(verify_line("elementwise fn=add a=f32:33 b=f32:33", NULL, NULL) >= 3);
  CHECK(verify_line("gemm a=f16:5x7 b=f16:7x3 epilogue=softsign_scale", NULL, NULL) >= 1);
}

TEST(what_was_open_stays_as_it_was) {
  kiln_device *early = test_device();
  const kiln_instance *first = kiln_instance_at("cpu", 0);
  const char *name = kiln_instance_describe(first)->name;
  CHECK_OK(kiln_pack_load(EXAMPLE_PACK));
  CHECK_TEXT(kiln_instance_describe(first)->name, name);
  CHECK(verify_line("elementwise fn=add a=f32:33 b=f32:33", NULL, NULL) >= 1);
  kiln_problem *problem = problem_of(SOFTSIGN);
  kiln_plan *plan = NULL;
  CHECK_FAILS(kiln_plan_best(early, problem, NULL, &plan), KILN_UNSUPPORTED,
              "was opened before a pack was loaded");
  kiln_problem_destroy(problem);
}

TEST(a_name_has_one_meaning) {
  CHECK_OK(kiln_pack_load(EXAMPLE_PACK));
  const size_t count = count_instances();
  CHECK_FAILS(kiln_pack_load(OTHER_FUNCTION_PACK), KILN_INVALID,
              "its function softsign_scale differs from the one that is already loaded");
  CHECK_FAILS(kiln_pack_load(SAME_ALGORITHM_PACK), KILN_INVALID,
              "example_pack.so already has an instance named elementwise_cpu_flat_add_u1");
  CHECK_EQUAL(count_instances(), count);
  CHECK_OK(kiln_pack_load(SAME_TILE_PACK));
  CHECK_EQUAL(count_instances(), count + 1);
  CHECK_MENTIONS(pack_of("elementwise_cpu_tiled_scale_f32_t32x32"), "/example_pack.so");
  CHECK_MENTIONS(pack_of("elementwise_cpu_tiled_scale_f32_t32x64"), "/same_tile_pack.so");
}

/* ctest next: needs=cpu,every_function */
TEST(its_own_function_replaces_one_that_kiln_shipped_later) {
  CHECK_OK(kiln_pack_load(OWN_SILU_PACK));
  CHECK_MENTIONS(pack_of("elementwise_cpu_general_silu"), "/own_silu_pack.so");
  CHECK(verify_line("elementwise fn=silu x=f32:100 beta=2", NULL, NULL) > 0);
  const kiln_instance *each = NULL;
  for (size_t i = 0; (each = kiln_instance_at("cpu", i)); i++)
    CHECK(strcmp(each->info.function, "silu") != 0 || each->info.pack);
  CHECK(verify_line("elementwise fn=sigmoid x=f32:100", NULL, NULL) > 0);
  CHECK_FAILS(kiln_pack_load(SHIPPED_SILU_PACK), KILN_INVALID, "its function silu differs");
}

/* ctest next: needs=cpu,every_function,every_instance */
TEST(an_open_device_keeps_a_function_that_is_replaced) {
  const char *const lines[] = {"gemm a=f64:256x256 b=f64:256x256 epilogue=silu",
                               "elementwise fn=silu x=f32:100"};
  kiln_problem *before[COUNT(lines)];
  kiln_device *old = test_device(), *new = NULL;
  for (int i = 0; i < COUNT(lines); i++) {
    before[i] = problem_of("%s", lines[i]);
    CHECK_OK(kiln_choose(old, before[i], NULL, &(kiln_choice){0}));
  }
  CHECK_OK(kiln_pack_load(OWN_SILU_PACK));
  CHECK_OK(kiln_device_open("cpu", &new));
  for (int i = 0; i < COUNT(lines); i++) {
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_best(old, before[i], NULL, &plan));
    const kiln_plan_info *info = kiln_plan_describe(plan);
    CHECK_EQUAL(info->pass_count, i == 0 ? 2 : 1);
    CHECK(!kiln_instance_describe(info->passes[info->pass_count - 1]->instance)->pack);
    kiln_plan_destroy(plan);
    kiln_problem *after = problem_of("%s", lines[i]);
    CHECK_FAILS(kiln_plan_best(old, after, NULL, &plan), KILN_UNSUPPORTED, "open it again");
    CHECK_FAILS(kiln_plan_best(new, before[i], NULL, &plan), KILN_UNSUPPORTED, "describe it again");
    kiln_problem_destroy(after);
    kiln_problem_destroy(before[i]);
  }
  kiln_device_close(new);
}

/* ctest next: needs=cpu,every_function */
TEST(a_function_that_another_pack_uses_is_not_replaced) {
  CHECK_OK(kiln_pack_load(SHIPPED_SILU_PACK));
  CHECK_FAILS(kiln_pack_load(OWN_SILU_PACK), KILN_INVALID, "its function silu differs");
}

static void copy_start(const char *from, const char *to, size_t bytes) {
  FILE *in = fopen(from, "rb"), *out = fopen(to, "wb");
  char *start = allocate(bytes, 1);
  CHECK(in && out && fread(start, 1, bytes, in) == bytes && fwrite(start, 1, bytes, out) == bytes);
  CHECK(fclose(in) == 0 && fclose(out) == 0);
  free(start);
}

TEST(a_rebuilt_pack_is_not_taken_for_the_old_one) {
  enter_folder();
  struct stat about;
  CHECK(stat(SAME_TILE_PACK, &about) == 0);
  copy_start(SAME_TILE_PACK, "pack.so", (size_t)about.st_size);
  CHECK_OK(kiln_pack_load("pack.so"));
  CHECK(remove("pack.so") == 0 && stat(EXAMPLE_PACK, &about) == 0);
  copy_start(EXAMPLE_PACK, "pack.so", (size_t)about.st_size);
  CHECK(utimes("pack.so", (struct timeval[2]){0}) == 0);
  CHECK_FAILS(kiln_pack_load("pack.so"), KILN_INVALID, "it has changed since it was loaded");
}

TEST(an_instance_gains_the_instruction_sets_of_a_later_pack) {
  kiln_device *device = NULL;
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_pack_load(WIDE_TILE_PACK));
  CHECK_OK(kiln_pack_load(SAME_TILE_PACK));
  CHECK_MENTIONS(pack_of("elementwise_cpu_tiled_scale_f32_t32x64"), "/wide_tile_pack.so");
  CHECK_OK(kiln_device_open("cpu/generic", &device));
  kiln_problem *problem = problem_of("elementwise fn=scale x=f32:64x64 perm=1,0");
  CHECK_OK(kiln_plan_named(device, problem, NULL, "elementwise_cpu_tiled_scale_f32_t32x64", &plan));
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  kiln_device_close(device);
}

TEST(other_files_are_refused) {
  enter_folder();
  write_file("empty", "%s", "");
  write_file("spec", "instances: []%100s", "\n");
  copy_start(EXAMPLE_PACK, "cut", 20000);
  CHECK(mkfifo("pipe", 0600) == 0);
  CHECK_FAILS(kiln_pack_load("gone"), KILN_FILE_ERROR, "gone: No such file");
  CHECK_FAILS(kiln_pack_load("cut"), KILN_INVALID, "cut: the file is cut off after 20000 bytes");
  CHECK_FAILS(kiln_pack_load(NULL), KILN_INVALID, "path is NULL");
  const char *const others[] = {"empty", "spec", "pipe", ".", "/proc/self/exe", LIBRARY};
  for (int i = 0; i < COUNT(others); i++)
    CHECK_FAILS(kiln_pack_load(others[i]), KILN_INVALID, "it is no pack");
}

TEST(a_packs_op_gets_valid_indices_to_verify_and_to_time) {
  kiln_problem *problem = NULL;
  CHECK_FAILS(kiln_problem_parse("gemm_take", &problem), KILN_INVALID, "unknown op");
  const int before = op_count();
  CHECK_OK(kiln_pack_load(TAKE_PACK));
  CHECK_EQUAL(op_count(), before + 1);
  CHECK_MENTIONS(kiln_op_at((size_t)before)->pack, "/take_pack.so");
  CHECK_TEXT(example_of(before), "gemm_take x=f32:5 indices=i64:40000");
  CHECK_EQUAL(verify_line(example_of(before), NULL, NULL), 1);

  problem = problem_of("%s", example_of(before));
  kiln_choice choice;
  CHECK_OK(kiln_choose(test_device(), problem, &(kiln_options){.time_top = 1}, &choice));
  CHECK_EQUAL(choice.layer, KILN_LAYER_TIMING);
  kiln_problem_destroy(problem);
}
