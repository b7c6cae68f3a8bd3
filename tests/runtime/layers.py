"""The runtime's modules form layers: each includes and calls only those below it."""
# ctest: builds=release
import re

from support import programs

RUNTIME = programs.ROOT / "runtime"
# From the top down. A module is a folder, or a source with its header.
LAYERS = ["open", "choice", "timing", "run", "plan", "tuning", "rank", "chain", "select", "model", "gpu", "cpu"]
# Problems, the registry and what else is not listed lie between those and these.
FOUNDATION = ["device", "groups", "log", "error"]


def module_of(path: str) -> str:
    return re.split(r"[/.]", path)[0]


def depth_of(module: str) -> int:
    order = [*LAYERS, "", *FOUNDATION]
    return order.index(module if module in order else "")


class Layers(programs.Case):
    def test_no_module_uses_one_above_it(self) -> None:
        texts = {str(path.relative_to(RUNTIME)): re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
                 for path in RUNTIME.rglob("*.[ch]")}
        # Every file sees kiln.h, so includes alone would miss calls of the public functions.
        homes = {name: path for path, text in texts.items() if path.endswith(".c")
                 for name in re.findall(r"^(?!static)\w[\w *]*\b(kiln_\w+)\(", text, re.M)}
        self.assertEqual(homes["kiln_run"], "run.c")
        upwards = []
        for path, text in texts.items():
            used = {name: name for name in re.findall(r'#include "(.*)"', text) if name in texts}
            if path.endswith(".c"):
                used |= {name: homes[name] for name in re.findall(r"\b(kiln_\w+)\(", text) if name in homes}
            upwards += [f"{path} uses {name}" for name, home in used.items()
                        if depth_of(module_of(home)) < depth_of(module_of(path))]
        self.assertEqual(upwards, [])
