"""`kiln tune` alone, interrupted and in shards, and what the other commands make of its file."""
import fcntl
import os
import pty
import signal
import subprocess
import threading
import time

from support import programs

GEMM = "gemm a=f32:96x64 b=f32:64x80"
TUNE = "tune -f work.txt -o tuning.yaml --device cpu --budget 20"


def workload(case, count):
    case.write("work.txt", "".join(f"elementwise fn=relu x=f32:{100 + i}\n" for i in range(count)))


def tuned(case, file="tuning.yaml"):
    """The places in the workload of the problems that the library finds a record for."""
    rows = case.kiln_json("explain -f work.txt --device cpu", KILN_TUNING=file)
    return [place for place, row in enumerate(rows) if row["layer"] == "tuning"]


class Records(programs.Case):
    def tune_gemm(self):
        self.write("work.txt", GEMM)
        second = self.ranked(GEMM)[1]
        self.kiln(TUNE, **self.rigged({second: [60]}))
        return second

    def test_every_command_uses_the_winner(self):
        winner = self.tune_gemm()
        for command, key in (("explain", "picked"), ("run", "instance"), ("profile --top 1", "picked")):
            [row] = self.kiln_json(f"{command} {GEMM} alpha=2 --device cpu", KILN_TUNING="tuning.yaml")
            self.assertEqual((row[key], row["layer"]), (winner, "tuning"))
        self.assertIn("a record in the tuning file: 60.00 us",
                      self.kiln(f"explain {GEMM} --device cpu", KILN_TUNING="tuning.yaml").stdout)

    def test_a_wrong_instance_is_never_recorded(self):
        self.write("work.txt", GEMM)
        first = self.ranked(GEMM)[0]
        self.kiln(TUNE, status=1, **self.rigged({first: [1]}, idle=first))
        self.assertEqual(tuned(self), [0])
        self.assertNotIn(first + "\n", (self.folder / "tuning.yaml").read_text())

    def test_a_stale_record_is_reported_and_then_replaced(self):
        winner, file = self.tune_gemm(), self.folder / "tuning.yaml"
        file.write_text(file.read_text().replace(winner, "gemm_retired"))
        [row] = self.kiln_json(f"explain {GEMM} --device cpu", KILN_TUNING="tuning.yaml")
        self.assertEqual((row["layer"], row["skipped_records"]), ("model", 1))
        self.assertIn("gemm_retired", row["note"])
        self.assertIn("gemm_retired", self.kiln(TUNE).stderr)
        self.assertNotIn("gemm_retired", file.read_text())

    def test_a_damaged_file_fails_no_run_and_is_never_overwritten(self):
        workload(self, 1)
        damaged = self.write("tuning.yaml", "format: 1\ntuned: [ {")
        self.assertIn("tuning.yaml:", self.kiln("run -f work.txt", KILN_TUNING="tuning.yaml").stderr)
        self.assertIn("tuning.yaml:", self.kiln("explain -f work.txt", KILN_TUNING="tuning.yaml").stdout)
        self.assertIn("?.yaml", self.kiln_json("explain -f work.txt", KILN_TUNING="\udcff.yaml")[0]["note"])
        self.refused(TUNE, "tuning.yaml:")
        self.assertEqual(damaged.read_text(), "format: 1\ntuned: [ {")

    def test_outputs_are_checked_before_the_sweep(self):
        workload(self, 1)
        for words, cause in (("", "expected -o"), ("-o nowhere/t.yaml", "nowhere/t.yaml"),
                             ("-o t.yaml --html nowhere/r.html", "nowhere/r.html"),
                             ("-o t.yaml --csv ./t.yaml", "would replace t.yaml"),
                             ("-o t.yaml --html work.txt", "would replace work.txt")):
            done = self.kiln(f"tune -f work.txt {words}", status=2)
            self.assertIn(cause, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_a_problem_that_fails_loses_no_other(self):
        huge = "elementwise fn=relu x=f32:4000000000000000"
        self.write("work.txt", f"elementwise fn=relu x=f32:5\n{huge}\nelementwise fn=relu x=f32:7\n")
        done = self.kiln(TUNE, status=1, ASAN_OPTIONS="protect_shadow_gap=0:allocator_may_return_null=1")
        self.assertIn(huge, done.stderr)
        self.assertEqual(tuned(self), [0, 2])

    def test_it_resumes_after_a_signal_or_a_kill(self):
        workload(self, 5)
        self.kiln(TUNE, status=-signal.SIGKILL, **self.rigged(signal=f"{signal.SIGKILL:d} f32:102"))
        self.assertEqual(tuned(self), [0, 1])
        self.kiln(TUNE, status=-signal.SIGTERM, **self.rigged(signal=f"{signal.SIGTERM:d} f32:103"))
        self.assertNotIn(4, tuned(self))
        before = tuned(self)
        rows = self.kiln_json(TUNE)
        self.assertEqual([place for place, row in enumerate(rows) if row.get("resumed")], before)
        self.assertEqual(tuned(self), [0, 1, 2, 3, 4])
        self.assertTrue(all(row["instances"] for row in self.kiln_json(f"{TUNE} --retune")))

    def test_a_run_that_records_nothing_leaves_the_file_alone(self):
        workload(self, 2)
        self.kiln(TUNE)
        path = self.folder / "tuning.yaml"
        text = f"# mine\n{path.read_text()}"
        path.write_text(text)
        before = path.stat()
        self.kiln(TUNE)
        self.write("work.txt", "elementwise fn=relu x=f32:4000000000000000")
        self.kiln(TUNE, status=1, ASAN_OPTIONS="protect_shadow_gap=0:allocator_may_return_null=1")
        self.assertEqual((path.read_text(), path.stat().st_mtime_ns), (text, before.st_mtime_ns))

    def test_a_note_outlasts_retuning_and_an_unreadable_record_is_reported(self):
        self.kiln(f"tune {GEMM} -o t.yaml --device cpu --budget 20")
        path = self.folder / "t.yaml"
        path.write_text(path.read_text() + '    note: mine\n  - {problem: "elementwise fn=rlu x=f32:3", instance: a, time_us: 1}\n')
        self.kiln(f"tune {GEMM} -o t.yaml --device cpu --budget 20 --retune")
        self.assertIn("mine", path.read_text())
        self.assertRegex(self.kiln(f"explain {GEMM} --device cpu", KILN_TUNING="t.yaml").stdout, r"t.yaml:\d+: skipped: .*rlu")

    def test_timing_the_top_few_is_a_layer(self):
        self.assertEqual(self.kiln_json(f"explain {GEMM}")[0]["layer"], "model")
        for command in ("explain", "run --verify"):
            self.assertEqual(self.kiln_json(f"{command} {GEMM} --time-top 2")[0]["layer"], "timing")
        self.refused(f"run {GEMM} --time-top 2 --instance any", "not both")

    def test_allowing_nondeterminism_keeps_every_instance(self):
        line = "attention_bwd q=f32:1x1x4x8 k=f32:1x1x4x8 v=same:k"
        self.kiln(f"run {line} --verify --allow-nondeterministic")
        plain, allowed = (self.kiln_json(f"profile {line} --budget 20 {flag}")[0] for flag in ("", "--allow-nondeterministic"))
        self.assertEqual(plain["supporting"], allowed["supporting"])


class Shards(programs.Case):
    def test_separate_files_merge(self):
        workload(self, 7)
        for index in range(3):
            self.kiln(f"tune -f work.txt -o {index}.yaml --device cpu --budget 20 --shard {index}/3")
        self.assertEqual(tuned(self, "1.yaml"), [1, 4])
        self.write("bad.yaml", "[")
        self.refused("merge 0.yaml bad.yaml -o tuning.yaml", "bad.yaml")
        self.assertFalse((self.folder / "tuning.yaml").exists())
        self.assertEqual(self.kiln_json("merge 0.yaml 1.yaml 2.yaml 1.yaml -o tuning.yaml"), [{"records": 7}])
        self.assertEqual(tuned(self), list(range(7)))

    def test_bad_shards_are_named(self):
        workload(self, 1)
        for text in ("2/2", "-1/2", "0/0", "1", "1/2x", "0/99999999999"):
            self.refused(f"{TUNE} --shard {text}", f"--shard {text}")

    def test_a_launcher_gives_the_shard_and_the_gpu(self):
        workload(self, 8)
        slurm = {"SLURM_JOB_ID": "1", "SLURM_PROCID": "5", "SLURM_NTASKS": "6", "SLURM_LOCALID": "2"}
        open_mpi = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_LOCAL_RANK": "1"}
        for variables, count, device in (({**slurm, "SLURM_STEP_ID": "0"}, 1, "cuda:2"),
                                         (slurm, 8, "auto"),
                                         ({**slurm, **open_mpi}, 2, "cuda:1"),
                                         ({"PMI_RANK": "0", "PMI_SIZE": "2", "MPI_LOCALRANKID": "7"}, 4, "cuda:3")):
            done = self.kiln("profile -f work.txt --json", **variables, **self.rigged(gpus="4"))
            self.assertEqual(len(done.stdout.splitlines()), count)
            self.assertIn(f"opened {device}\n", done.stderr)
        self.assertIn("name a file", self.kiln("profile -f -", status=2, stdin=GEMM, **open_mpi).stderr)

    def test_a_shell_or_a_script_under_slurm_is_no_shard(self):
        workload(self, 4)
        slurm = {"SLURM_JOB_ID": "1", "SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_PTY_PORT": "1"}
        profile = "profile -f work.txt --device cpu --top 1 --budget 20 --json"
        for step, count in (("4294967290", 4), ("-6", 4), ("4294967291", 4), ("-4", 4), ("batch", 4), ("7", 1)):
            done = self.kiln(profile, stdin="", SLURM_STEP_ID=step, **slurm)
            self.assertEqual(len(done.stdout.splitlines()), count, step)
        terminal = pty.openpty()
        shown = subprocess.check_output([programs.BUILD / "bin/kiln", *profile.split()], cwd=self.folder,
                                        stdin=terminal[1], env={**os.environ, **slurm, "SLURM_STEP_ID": "7"})
        self.assertEqual(len(shown.splitlines()), 4)

    def test_sixteen_writers_lose_nothing_though_half_are_killed(self):
        workload(self, 160)
        writers = [subprocess.Popen([programs.BUILD / "bin/kiln", *TUNE.split(), "--shard", f"{index}/16"],
                                    cwd=self.folder, env={**os.environ, **self.rigged()}, text=True,
                                    stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for index in range(16)]
        for index, writer in enumerate(writers[:8]):
            os.read(writer.stdout.fileno(), 1)
            time.sleep(index / 1000)
            writer.kill()
        finished = [16 * turn + index for index, writer in enumerate(writers)
                    for turn in range(writer.communicate()[0].count(" us, "))]
        self.assertEqual([writer.returncode for writer in writers[8:]], [0] * 8)
        self.assertGreaterEqual(len(finished), 88)
        self.assertLessEqual(set(finished), set(tuned(self)))
        self.kiln(TUNE, **self.rigged())
        self.assertEqual(tuned(self), list(range(160)))


class OpenMpi(programs.Case):
    def mpirun(self, *words, **options):
        self.call("mpirun", *words, stdin="", OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
                  OMPI_MCA_rmaps_base_oversubscribe="1", PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
                  **options)

    def test_ranks_share_one_file(self):
        workload(self, 10)
        self.mpirun("-n", 3, programs.BUILD / "bin/kiln", *TUNE.split(), "--csv", "out.csv")
        self.assertEqual(tuned(self), list(range(10)))
        self.assertIn("x=f32:108", (self.folder / "out.2.csv").read_text())
        self.assertNotIn("x=f32:108", (self.folder / "out.0.csv").read_text())

    def test_a_failed_rank_waits_for_a_busy_one(self):
        workload(self, 2)
        command = [programs.BUILD / "bin/kiln", "tune", "-f", "work.txt", "--device", "cpu", "--top", "1", "-o"]
        # The second rank cannot go on until this lock on its tuning file is given up.
        with open(self.write("tuning.yaml", "")) as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            threading.Timer(2.5, held.close).start()
            self.mpirun("-n", 1, *command, "nowhere/t.yaml", ":", "-n", 1, *command, "tuning.yaml", status=2)
        self.assertEqual(tuned(self), [1])
