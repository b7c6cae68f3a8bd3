"""`kiln selftest`: what it runs, what it survives, and what its report says."""
import json
import os
import pty
import re
import shlex
import signal
import subprocess

from support import programs

# Its instances are few and quick.
OP = "batchnorm_infer"
SELFTEST = f"selftest {OP} --device cpu"
KILN = programs.BUILD / "bin/kiln"
SIMULATOR = programs.BUILD / "tests/sim"


def instances(case, op, target="cpu"):
    return [row["name"] for row in case.kiln_json(f"list {op} --target {target}")]


def report(case, name="kiln-selftest.txt"):
    return (case.folder / name).read_text()


class Passes(programs.Case):
    def test_every_instance_runs_and_is_counted(self):
        done = self.kiln(f"{SELFTEST} -o mine.txt")
        text, listed = report(self, "mine.txt"), self.kiln_json(f"list {OP} --target cpu")
        self.assertIn(self.kiln("--version").stdout.split()[1], text)
        self.assertIn(self.kiln_json("devices")[0]["model"], text)
        for algorithm in {row["algorithm"] for row in listed}:
            count = sum(row["algorithm"] == algorithm for row in listed)
            [(passed, skipped)] = re.findall(rf"{OP}/{algorithm} +(\d+) +0 +(\d+) +0 +[1-9]", text)
            self.assertEqual(int(passed) + int(skipped), count)
        self.assertRegex(done.stderr, rf"\d+ of {len(listed)} instances done, 0 failed")

    def test_shards_share_out_the_instances(self):
        shards = [self.kiln_json(f"selftest {OP} --target cpu --shard {i}/3") for i in range(3)]
        self.assertCountEqual([row["name"] for rows in shards for row in rows], instances(self, OP))
        self.assertIn("shard 2/3", report(self, "kiln-selftest.2.txt"))

    def test_the_seed_decides_the_problems(self):
        def problems(seed):
            words = f"selftest --device cpu --instance {OP}_cpu_general --seed {seed}"
            [row] = self.kiln_json(words, status=1, **self.rigged(error=f"{OP}_cpu_general"))
            return row["command"]
        self.assertEqual(problems(5), problems(5))
        self.assertNotEqual(problems(5), problems(6))

    def test_every_instance_of_every_target_accepts_its_problems(self):
        listed = self.kiln_json("list")
        for target in {row["target"] for row in listed}:
            rows = self.kiln_json(f"selftest --target {target}")
            self.assertEqual([row["name"] for row in rows],
                             [row["name"] for row in listed if row["target"] == target])
            self.assertEqual({(row["result"], row["accepted"] > 0) for row in rows} - {("skipped", False)},
                             {("planned", True)})
            self.assertIn("No kernel ran", report(self))

    def test_a_terminal_gets_a_bar(self):
        reader, writer = pty.openpty()
        subprocess.run([KILN, *SELFTEST.split(), "--instance", f"{OP}_cpu_general"],
                       cwd=self.folder, stdout=subprocess.DEVNULL, stderr=writer, check=True)
        os.close(writer)
        self.assertRegex(os.read(reader, 4096).decode(), rf"\] +0% {OP}_cpu_general")
        os.close(reader)

    def test_mistakes_are_named(self):
        self.refused("selftest gemmm", '"gemmm"')
        self.refused("selftest gemm more", '"more"')
        self.refused("selftest --instance nobody", '"nobody"')
        self.refused(f"selftest gemm --device cpu --instance {OP}_cpu_general", "no gemm instance")
        self.refused("selftest --device gpu9", '"gpu9"')
        self.refused("selftest --target gfx9999", "-DKILN_TARGETS")
        self.refused("selftest --target cpu --device cpu", "not both")
        self.refused("selftest --shard 3/3", "3/3")
        self.refused(f"{SELFTEST} --shard 999/1000", "is empty")
        self.refused("selftest --timeout 0", "--timeout 0")
        self.refused("selftest --seed x", "--seed x")
        self.refused("selftest -o missing/report.txt", "missing/report.txt")
        self.assertEqual(list(self.folder.iterdir()), [])


# ctest next: needs=x86_levels
class Levels(programs.Case):
    def test_code_above_the_cpus_level_is_skipped_and_not_passed(self):
        def is_above(name):
            words = f"run gemm a=f32:2x2 b=f32:2x2 --device cpu/generic --instance {name}".split()
            return b"instruction sets" in subprocess.run([KILN, *words], capture_output=True).stderr
        name = next(filter(is_above, instances(self, "gemm")))
        [row] = self.kiln_json(f"selftest --device cpu/generic --instance {name}", status=1)
        self.assertEqual(row["result"], "skipped")


# ctest next: builds=checked
class SimulatedGpu(programs.Case):
    def test_the_report_names_the_gpu_and_its_runtime(self):
        rows = self.kiln_json(f"selftest {OP} --device hip:1 --shard 0/4", LD_LIBRARY_PATH=SIMULATOR)
        self.assertEqual([(row["name"], row["result"]) for row in rows],
                         [(name, "passed") for name in instances(self, OP, "gfx1100")[::4]])
        self.assertRegex(report(self, "kiln-selftest.0.txt"),
                         r"device +hip:1: .*\ntarget +gfx1100.*\nruntime +libamdhip64\.so")

    def test_a_gpu_that_cannot_be_used_is_a_failure(self):
        done = self.kiln(f"selftest {OP}", status=1, LD_LIBRARY_PATH=SIMULATOR, CUDA_VISIBLE_DEVICES="",
                         STAND_IN_PROCESSOR="gfx1151")
        self.assertRegex(done.stderr, "hip:0 is gfx1151 .* was not built.* --device cpu")

    def test_a_whole_gpu_gets_more_problems(self):
        # On a small one, the general instances share out their shapes.
        name = f"{OP}_general_relu"
        few, many = (self.kiln_json(f"selftest --device hip:0 --instance {name}", LD_LIBRARY_PATH=SIMULATOR,
                                    STAND_IN_UNITS=units)[0] for units in ("4", "304"))
        self.assertGreater(many["accepted"], few["accepted"])


class Failures(programs.Case):
    def setUp(self):
        super().setUp()
        names = instances(self, OP)
        step = len(names) // 4
        self.words = f"{SELFTEST} --shard 0/{step} -o kiln-selftest.txt"
        self.names = names[::step]

    def failures(self, more="", **faults):
        """The rows of the instances that the faults name. All the others must still pass."""
        rows = self.kiln_json(f"{self.words} {more}", status=1, **self.rigged(**faults))
        self.assertEqual([row["name"] for row in rows], self.names)
        failed = {row["name"]: row for row in rows if row["result"] not in ("passed", "skipped")}
        self.assertEqual(set(failed), set(faults.values()))
        for row in failed.values():
            self.assertEqual(row["result"], "failed")
            for key in ("name", "message", "command"):
                self.assertIn(row[key], report(self))
        return [failed[name] for name in faults.values()]

    def replay(self, row, **options):
        return self.kiln("", *shlex.split(row["command"])[1:], **options)

    def test_a_wrong_result_comes_with_a_command_that_replays_it(self):
        [row] = self.failures(wrong=self.names[1])
        self.assertRegex(row["message"], r"y\[.*but should be")
        self.assertIn(row["message"], self.replay(row, status=1, **self.rigged(wrong=self.names[1])).stderr)
        self.assertIn("verified  yes", self.replay(row).stdout)

    def test_a_wrong_result_shows_against_another_instances_right_one(self):
        words = "selftest conv_bwd_data --device cpu"
        # The registry also lists instances for instruction sets that this CPU may lack.
        runnable = self.ranked("conv_bwd_data dy=f32:1x8x9 w=f32:8x8x3 dx=f32:1x8x11")
        victim = max(name for name in runnable if "packed" in name)
        rigging = self.rigged(wrong=victim, only="3x8x800")
        rows = self.kiln_json(words, status=1, **rigging)
        [row] = [row for row in rows if row["result"] == "failed"]
        self.assertEqual(row["name"], victim)
        self.assertIn(row["message"], self.replay(row, status=1, **rigging).stderr)

    def test_a_crash_a_hang_and_an_error_cost_one_instance_each(self):
        first, second, *_, last = self.names
        crash, hang, _ = self.failures("--timeout 5", crash=first, hang=second, error=last)
        self.assertIn(f"signal {signal.SIGABRT.value}", crash["message"])
        self.assertIn("Memory access fault", crash["output"])
        self.assertIn("Memory access fault", report(self))
        self.assertIn("time limit of 5 s", hang["message"])
        self.assertIn(f"3 failed, of {len(self.names)}", report(self))

    def test_a_device_on_which_everything_hangs_is_given_up(self):
        done = self.kiln(f"{SELFTEST} --timeout 1", status=1, **self.rigged(hang="*"))
        self.assertRegex(done.stderr, r"5 instances in a row hung, with [1-9]\d* of \d+ instances not reached")

    def test_an_instance_that_runs_nothing_fails(self):
        [row] = self.failures(choosy=self.names[-1])
        self.assertIn("should accept", row["message"])
        [row] = self.kiln_json(f"selftest --target cpu --instance {row['name']}", status=1,
                               **self.rigged(choosy=row["name"]))
        self.assertIn("kiln explain --target cpu", row["command"])

    def test_an_interrupt_still_leaves_a_report(self):
        with subprocess.Popen([KILN, *self.words.split(), "--json"], cwd=self.folder,
                              env={**os.environ, **self.rigged(hang=self.names[1])},
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            self.assertEqual(json.loads(process.stdout.readline())["result"], "passed")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
        self.assertIn("interrupted", report(self))
        self.assertRegex(report(self), rf"all +1 +0 +0 +{len(self.names) - 1} ")
