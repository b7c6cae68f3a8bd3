"""The kiln command's output and exit status."""
import os
import pty
import subprocess

from support import programs

PROBLEM = "elementwise fn=scale x=f32:4x8x6x6 perm=0,2,3,1 alpha=2"


class Usage(programs.Case):
    def test_each_command_has_help(self):
        overview = self.kiln("--help").stdout
        for command in ("devices", "list", "explain", "run", "profile", "tune", "merge", "workload", "report", "suggest",
                        "layout", "selftest"):
            self.assertIn(command, overview)
            self.assertIn("--json", self.kiln(f"{command} --help").stdout)

    def test_the_help_has_a_problem_of_each_op(self):
        shown = self.kiln("run --help").stdout.split("of each op:")[1].split("Example:")[0]
        self.assertEqual({row["problem"].split()[0] for row in self.kiln_json("workload -", stdin=shown)},
                         {row["op"] for row in self.kiln_json("list")})

    def test_mistakes_are_named(self):
        self.refused("", "expected a command")
        self.refused("runn", '"runn"')
        self.refused("run", "expected a problem")
        self.refused(f"run {PROBLEM} --verfy", "--verfy")
        self.refused(f"run {PROBLEM} beta=1", '"beta"')
        self.refused(f"run {PROBLEM} --instance nobody", '"nobody"')
        self.refused(f"run {PROBLEM} --out z=z.npy", 'no output "z"')
        self.refused(f"run {PROBLEM} --device gpu9", '"gpu9"')
        self.refused(f"run {PROBLEM} --data primes", "--data primes")
        self.refused(f"profile {PROBLEM} --top 0", "--top 0")
        self.refused("list --verify", "list has no option --verify")
        self.refused("list gemmm", '"gemmm"')
        self.refused("list --target gfx9999", "-DKILN_TARGETS")
        self.refused(f"explain {PROBLEM} --target gfx9999", "-DKILN_TARGETS")


class Reports(programs.Case):
    def test_devices_gives_a_reason_for_each_missing_vendor(self):
        rows = self.kiln_json("devices")
        self.assertEqual((rows[0]["device"], rows[0]["target"]), ("cpu", "cpu"))
        self.assertEqual({row["device"].split(":")[0] for row in rows}, {"cpu", "hip", "cuda"})
        self.assertTrue(all(row["available"] or row["reason"] for row in rows))

    def test_explain_accounts_for_every_listed_instance(self):
        listed = self.kiln_json("list elementwise")
        for target in {row["target"] for row in listed}:
            [answer] = self.kiln_json(f"explain {PROBLEM} --target {target}")
            names = [row["name"] for row in listed if row["target"] == target]
            self.assertCountEqual([row["name"] for row in answer["instances"]], names)
            self.assertEqual(answer["picked"], answer["instances"][0]["name"])
            self.assertTrue(all(row["supported"] or row["reason"] for row in answer["instances"]))

    def test_explain_has_gemms_refusals_for_a_pointwise_convolution_only(self):
        gemms = {row["name"] for row in self.kiln_json("list gemm --target cpu")}
        for filter_shape, expected in (("1x1", gemms), ("3x3", set())):
            [answer] = self.kiln_json(f"explain conv_fwd x=f32:2x8x6x6 w=f32:4x8x{filter_shape} --target cpu")
            self.assertEqual({row["name"] for row in answer["instances"]} & gemms, expected)

    def test_profile_verifies_every_supporting_instance(self):
        [explained] = self.kiln_json(f"explain {PROBLEM}")
        [profiled] = self.kiln_json(f"profile {PROBLEM}")
        self.assertEqual(profiled["picked"], explained["picked"])
        self.assertCountEqual([row["name"] for row in profiled["instances"]],
                              [row["name"] for row in explained["instances"] if row["supported"]])
        self.assertTrue(all(row["verified"] and row["time_us"] > 0 for row in profiled["instances"]))

    def test_the_log_replays(self):
        log = self.kiln("run elementwise fn=relu x=f16:3x5@1,0+1", KILN_LOG="1").stderr
        [replayed] = self.kiln_json("run -f - --verify", stdin=log)
        self.assertEqual(replayed["problem"], "elementwise fn=relu x=f16:3x5@1,0+1 y=f16:3x5@1,0")
        self.assertIn(replayed["instance"], log)

    def test_progress_shows_only_on_a_terminal(self):
        self.assertEqual(self.kiln(f"profile {PROBLEM} --top 1").stderr, "")
        ours, theirs = pty.openpty()
        subprocess.run([programs.BUILD / "bin/kiln", "profile", PROBLEM, "--top", "1"], check=True,
                       stdout=subprocess.DEVNULL, stderr=theirs, env={**os.environ, "TERM": "xterm"})
        self.assertIn(b"making the data", os.read(ours, 4096))


class Workloads(programs.Case):
    def test_a_file_from_windows_reads_like_a_clean_one(self):
        self.write("clean.txt", f"{PROBLEM}\nelementwise fn=relu x=f32:3\n")
        self.write("saved.txt", f"\ufeff# a note\r\n\r\n {PROBLEM}\t# more\relementwise fn=relu x=f32:3")
        self.assertEqual(self.kiln_json("run -f saved.txt"), self.kiln_json("run -f clean.txt"))

    def test_a_long_file_keeps_each_problem_and_counts_repeats(self):
        sizes = range(1, 20001)
        self.write("work.txt", "".join(f"elementwise fn=relu x=f32:{size}\n" for size in sizes) * 2)
        self.assertEqual(self.kiln("workload work.txt").stdout.splitlines(),
                         [f"elementwise fn=relu x=f32:{size} y=f32:{size}  # 2 times" for size in sizes])

    def test_its_limits_are_named(self):
        self.write("many.txt", "elementwise fn=relu x=f32:3\n" * (2**20 + 1))
        self.refused("run -f many.txt", "many.txt:1048577: the workload passes the limit of 1048576 problems")
        self.refused("workload /dev/zero", "the line passes the limit of 16 MiB")

    def test_a_bad_line_stops_it_before_anything_runs(self):
        self.write("work.txt", f"{PROBLEM}\n\nelementwise fn=relu x=f99:3\n")
        done = self.kiln("profile -f work.txt", status=2)
        self.assertIn('work.txt:3: x=f99:3: unknown type "f99"', done.stderr)
        self.assertEqual(done.stdout, "")
