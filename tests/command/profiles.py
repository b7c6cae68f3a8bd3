"""How `kiln profile` measures: what it skips, what it verifies, and who wins."""
import csv
import signal

from support import programs

GEMM = "gemm a=f32:96x64 b=f32:64x80"
PROFILE = f"profile {GEMM} --device cpu"


class Contests(programs.Case):
    def contest(self, words, times=None, status=0, **faults):
        [result] = self.kiln_json(f"{PROFILE} {words}", status=status, **self.rigged(times, **faults))
        return result, {row["name"]: row for row in result["instances"]}

    def test_unverified_times_are_not_called_verified(self):
        for problem in (GEMM, f"{GEMM} c=f32:96x80+1 d=same:c", f"{GEMM} store=atomic_add",
                        "gemm a=f16:0x3 b=f16:3x4", "batchnorm_fwd x=f16:4x3x5+3 running_variance=biased",
                        "elementwise fn=add a=i8:5x7:0,1 b=i8:5x7:9,1 y=same:b"):
            [result] = self.kiln_json(f"profile {problem} --no-verify --budget 50")
            self.assertEqual(len(result["instances"]), result["supporting"])
            for row in result["instances"]:
                self.assertIsNone(row["verified"])
                self.assertGreaterEqual(row["time_us"], 0)

    def test_a_slow_first_run_skips_an_instance(self):
        first, second, third = self.ranked(GEMM)[:3]
        times = {first: [10], second: [21], third: [500, 19]}
        _, rows = self.contest("--top 3 --skip-slow 2", times)
        self.assertEqual([(name, row.get("skipped"), row["verified"]) for name, row in rows.items()],
                         [(first, None, True), (third, None, True), (second, "slow", None)])
        shown = self.kiln(f"{PROFILE} --skip-slow 2", **self.rigged(times)).stdout
        self.assertRegex(shown, f"{second} .* skipped: slow")

    def test_a_poor_estimate_skips_an_instance_unless_the_best_is_slow_too(self):
        first, *_, last = self.ranked(GEMM)
        _, rows = self.contest("--skip-estimate 1", {first: [0.001]})
        self.assertEqual((rows[last]["skipped"], rows[last]["time_us"]), ("estimate", None))
        _, rows = self.contest("--skip-estimate 1", {name: [1e9] for name in self.ranked(GEMM)})
        self.assertTrue(rows[last]["verified"])

    def test_a_wrong_instance_cannot_win_and_fails_the_command(self):
        first, second = self.ranked(GEMM)[:2]
        result, rows = self.contest("--top 2", {first: [1]}, status=1, idle=first)
        self.assertEqual((result["winner"], rows[first]["verified"]), (second, False))
        self.assertIn("was not written", rows[first]["fault"])

    def test_the_final_exposes_luck(self):
        first, second, third = self.ranked(GEMM)[:3]
        # Each list is a glance, a timing, and then the rounds.
        for times, winner in (({second: [50, 50, 120]}, first),
                              ({second: [99.5]}, first),
                              ({second: [90, 90, 90, 90, 90, 101, 101]}, first),
                              ({second: [90, 90, 300, 90]}, second),
                              ({second: [80, 80, 95], third: [90]}, third)):
            self.assertEqual(self.contest("--top 3 --rounds 5", times)[0]["winner"], winner, times)

    def test_bad_limits_are_named(self):
        for option in ("--skip-slow 0.5", "--skip-estimate nan", "--budget 0", "--rounds 100"):
            self.refused(f"{PROFILE} {option}", option)


class Csv(programs.Case):
    def rows(self):
        with open(self.folder / "out.csv", newline="") as file:
            return list(csv.DictReader(file))

    def test_it_agrees_with_the_json(self):
        [result] = self.kiln_json("profile gemm a=f32:8x8@1,0 b=f32:8x8 --budget 50 --csv out.csv")
        self.assertEqual([(row["problem"], row["name"], float(row["time_us"]), float(row["estimate_us"]))
                          for row in self.rows()],
                         [(result["problem"], row["name"], row["time_us"], row["estimate_us"])
                          for row in result["instances"]])
        self.assertEqual([row["name"] for row in self.rows() if row["picked"] == "true"], [result["picked"]])

    def test_an_unwritable_file_is_found_first(self):
        for path in ("nowhere/out.csv", "."):
            done = self.kiln(f"{PROFILE} --csv {path}", status=2)
            self.assertIn(f"cannot write {path}", done.stderr)
            self.assertEqual(done.stdout, "")

    def test_an_interrupted_sweep_saves_what_it_has(self):
        self.write("work.txt", f"{GEMM}\nelementwise fn=relu x=f32:77\nelementwise fn=relu x=f32:88\n")
        self.kiln("profile -f work.txt --csv out.csv", status=-signal.SIGINT,
                  **self.rigged(signal=f"{signal.SIGINT:d} f32:77"))
        problems = {row["problem"] for row in self.rows()}
        self.assertTrue(any(GEMM in line for line in problems))
        self.assertFalse(any("f32:88" in line for line in problems))
