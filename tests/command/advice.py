"""`kiln suggest`, and the advice that `kiln explain` gives."""
# ctest: needs=cpu
import json

import yaml

from support import programs, stories

PLAIN = "gemm a=f32:96x200 b=f32:200x80"
# No spec fuses these functions into these ops.
WORK = f"""\
{PLAIN} epilogue=scale epilogue.alpha=3
{PLAIN} epilogue=relu_grad epilogue.y=f32:96x80 d=same:epilogue.y
batchnorm_infer x=f32:8x32x9x9@0,2,3,1 fn=scale
{PLAIN}
"""


def entries_in(case: programs.Case, name: str) -> list[dict]:
    return yaml.safe_load((case.folder / name).read_text())["instances"] or []


class Explain(programs.Case):
    def test_the_answer_comes_first_and_the_refusals_by_cause(self) -> None:
        problem = f"{PLAIN} epilogue=scale --device cpu"
        [answer] = self.kiln_json(f"explain {problem}")
        text = self.kiln(f"explain {problem}").stdout
        head, _, causes = text.split("\n\n")
        self.assertIn(f"workspace  {answer['workspace_bytes']} bytes", head)
        self.assertIn("fuses scale", answer["advice"]["reason"])
        self.assertIn(f"- {answer['advice']['entries'][0]}", head)
        refused = [row["name"] for row in answer["instances"] if not row["supported"]]
        self.assertEqual(sum(int(line.split()[0]) for line in causes.splitlines()[1:]), len(refused))
        self.assertLess(len(text.splitlines()), 40)
        self.assertLessEqual({row["name"] for row in answer["instances"]}, set(self.kiln(f"explain {problem} --all").stdout.split()))

    def test_a_chain_shows_each_pass(self) -> None:
        problem = "gemm a=f32:1024x1024 b=f32:1024x1024 epilogue=scale --device cpu"
        [answer] = self.kiln_json(f"explain {problem}")
        main, last = answer["passes"]
        self.assertEqual((main["instance"], main["main"], last["main"], answer["slow"]), (answer["picked"], True, False, False))
        self.assertTrue(last["problem"].startswith("elementwise fn=scale "), last)
        head = self.kiln(f"explain {problem}").stdout.split("\n\n")[0]
        self.assertRegex(head, rf"pass 1 +{main['instance']}: .*\n.*\npass 2 +{last['instance']}: .*\n +{last['problem']}\n")

    def test_a_problem_with_a_tuned_instance_gets_no_advice(self) -> None:
        self.assertIsNone(self.kiln_json(f"explain {PLAIN} --device cpu")[0]["advice"])

    def test_a_slow_plan_always_has_a_reason(self) -> None:
        problem = "conv_bwd_weight x=f64:16x96x56x56 dy=f64:16x96x56x56 dw=f64:96x1x3x3 pad=1 groups=96"
        [answer] = self.kiln_json(f"explain {problem} --device cpu")
        self.assertTrue(answer["slow"] and answer["advice"]["reason"], answer["advice"])

    def test_no_entry_is_offered_that_would_sum_in_another_type(self) -> None:
        [answer] = self.kiln_json(f"explain {PLAIN} epilogue=add epilogue.b=f64:96x80 --device cpu")
        self.assertEqual(answer["advice"]["entries"], [])


class Suggest(programs.Case):
    def test_it_adds_to_its_own_file_and_spares_any_other(self) -> None:
        first, second, *_ = WORK.splitlines()
        self.kiln(f"suggest {first} --device cpu -o mine.yaml")
        before = entries_in(self, "mine.yaml")
        self.assertEqual({entry["fuse"] for entry in before}, {"scale"})
        for problem in (first, PLAIN):
            self.assertEqual(self.kiln_json(f"suggest {problem} --device cpu -o mine.yaml")[0]["entries"], 0)
        self.kiln(f"suggest {second} --device cpu -o mine.yaml")
        after = entries_in(self, "mine.yaml")
        self.assertEqual((after[:len(before)], after[-1]["fuse"]), (before, "relu_grad"))
        other = self.write("other.yaml", "functions: {}\n")
        self.refused(f"suggest {first} -o other.yaml", "other.yaml:1: ")
        self.assertEqual(other.read_text(), "functions: {}\n")
        self.refused(f"suggest {first}", "expected -o")


# ctest next: builds=release labels=slow
class Pack(stories.Case):
    def test_each_problem_gets_one_tuned_instance(self) -> None:
        self.install()
        self.write("work.txt", WORK)
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(mine C)\n"
                   "find_package(kiln REQUIRED)\nkiln_add_pack(mine SPECS mine.yaml)\n")
        [counts] = self.installed("suggest -f work.txt --device cpu -o mine.yaml")
        self.assertEqual((counts["helped"], counts["fused_already"], counts["unhelped"]), (3, 1, 0))
        self.build(self.folder, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        loaded = "--pack build/mine.so --device cpu"
        added = {row["name"] for row in self.installed(f"list {loaded}") if row["pack"]}
        runs = self.installed(f"run -f work.txt --verify {loaded}")
        self.assertEqual([(row["instance"] in added, row["verified"]) for row in runs], [(True, True)] * 3 + [(False, True)])
        self.assertEqual(self.installed(f"suggest -f work.txt -o again.yaml {loaded}")[0]["entries"], 0)


class Gpus(programs.Case):
    def test_the_entries_give_instances_for_the_target(self) -> None:
        targets = {row["target"] for row in self.kiln_json("list gemm") if not row["general"]} - {"cpu"}
        if not targets:
            self.skipTest("no GPU's instances were built")
        plain = [f"gemm a={type}:4096x4096{a} b={type}:4096x4096{b}"
                 for type in ("f16", "bf16", "f32") for a in ("", "@1,0") for b in ("", "@1,0")]
        for target in targets:
            # A sample of the catalogue has tuned instances for only some of these.
            answers = self.kiln_json(f"explain -f - --target {target}", stdin="\n".join(plain))
            served = [f"{problem} epilogue=scale\n" for problem, answer in zip(plain, answers) if not answer["advice"]]
            done = self.kiln(f"suggest -f - --target {target} -o {target}.yaml --json",
                             stdin="".join(served) + "gemm a=f16:4096x4096 b=i8:4096x4096")
            self.assertEqual(json.loads(done.stdout)["helped"], len(served))
            self.assertIn("no entry for gemm a=f16:4096x4096 b=i8", done.stderr)
            report = self.call(programs.BUILD / "bin/kiln-gen", "--pack", "--specs", f"{target}.yaml", "--dry-run").stdout
            self.assertRegex(report, rf"\n\n{target} +{len(entries_in(self, f'{target}.yaml'))} instances\n$")
