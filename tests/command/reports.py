"""The HTML report, and `kiln report`."""
import csv
import json
import os
import re

from support import programs

GEMM = "gemm a=f32:96x64 b=f32:64x80"
HOSTILE = '=1+1,"</script><img src=x> é'


def results(case, **changes):
    """Saves a sweep in which the pick takes 100 us and the next 50. Returns the rest, which take 400."""
    case.write("work.txt", f"{GEMM}\nelementwise fn=relu x=f32:999\n")
    first, second, *rest = case.ranked(GEMM)
    rows = case.kiln_json("profile -f work.txt --html direct.html",
                          **case.rigged({first: [100], second: [50], **{name: [400] for name in rest}}))
    case.write("results.jsonl", "".join(json.dumps({**row, **changes}) + "\n" for row in rows))
    return rest


class Files(programs.Case):
    def page(self, name="report.html"):
        return (self.folder / name).read_text()

    def test_saved_results_give_the_same_page(self):
        results(self)
        lines = (self.folder / "results.jsonl").read_text().splitlines()
        self.write("a.jsonl", f'\ufeff{lines[0]}\r\n\r\n{{"resumed": true}}\r\n')
        self.kiln("report a.jsonl - --html report.html", stdin=lines[1])
        self.assertEqual(self.page(), self.page("direct.html"))
        self.assertNotRegex(self.page(), r"\b(src|href)=|url\(|@import")

    def test_text_stays_text(self):
        results(self, model=HOSTILE)
        self.kiln("report results.jsonl --html report.html --csv report.csv")
        data = json.loads(re.search(r'type="application/json">(.*?)</script>', self.page())[1])
        self.assertIn(HOSTILE, data["results"][0]["device"])
        with open(self.folder / "report.csv", newline="") as file:
            self.assertEqual({row["model"] for row in csv.DictReader(file)}, {"'" + HOSTILE})

    def test_bad_results_are_named_and_leave_an_old_report(self):
        results(self)
        self.write("report.html", "precious")
        for text in ('{"problem": "x"', '{"problem": "x"}', "[]"):
            self.write("bad.jsonl", f"\n{text}\n")
            self.refused("report results.jsonl bad.jsonl --html report.html", "bad.jsonl:2: ")
        self.refused("report results.jsonl --html results.jsonl", "would replace")
        self.assertEqual(self.page(), "precious")
        self.write("cut.jsonl", (self.folder / "results.jsonl").read_text() + '{"problem": "x')
        self.assertIn("cut off", self.kiln("report cut.jsonl --html report.html").stderr)


# ctest next: builds=release labels=slow
class Browser(programs.Case):
    def test_every_section_is_drawn(self):
        losers = results(self, model=HOSTILE)
        self.kiln("report results.jsonl --html report.html")
        drawn = self.call("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                          "--disable-background-networking", "--disable-component-update", "--disable-sync",
                          *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={self.folder}/browser",
                          "--dump-dom", (self.folder / "report.html").as_uri()).stdout.split("<dialog")[0]
        _, _, roofline, picks, parameters, never = drawn.split("<section")
        self.assertIn("<dt>Best ÷ pick, worst</dt><dd>0.500</dd>", drawn)
        self.assertEqual(roofline.count("<circle"), 3)
        self.assertIn(GEMM, picks)
        self.assertIn('class="median"', parameters)
        general = {row["name"] for row in self.kiln_json("list") if row["general"]}
        self.assertTrue(general.intersection(losers))
        self.assertFalse(any(f">{name}<" in never for name in general))
        self.assertIn(f">{len(set(losers) - general) + 1} of the ", never)  # the pick is one too
        self.assertTrue(any(f">{name}<" in never for name in self.ranked(GEMM)))
        self.assertIn("&lt;img src=x&gt; é", drawn)
