"""Holds kiln.h to pinned.txt. A line that is pinned is never changed or removed: callers rely on it."""
import json
import re

from support import programs

PINNED = programs.ROOT / "tests/api/pinned.txt"
CLANG = ["clang-22", "-std=c11", f"-I{programs.ROOT}/include", "-include", "kiln/kiln.h"]
# Callers allocate these, and those with `reserved`. Kiln's own may grow.
CALLERS = {"kiln_range"}


class Api(programs.Case):
    def declarations(self, *more):
        tree = json.loads(self.call(*CLANG, *more, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-xc", "/dev/null").stdout)
        return [node for node in tree["inner"] if node.get("name", "").startswith("kiln_")]

    def facts(self):
        """Each as its text, and a C expression for its number."""
        for name in re.findall(r"#define (KILN_\w+) \d", self.call(*CLANG, "-dM", "-E", "-xc", "/dev/null").stdout):
            yield f"macro {name} =", name
        for node in self.declarations():
            name, parts = node["name"], node.get("inner", [])
            fields = {part["name"]: part["type"]["qualType"] for part in parts if part["kind"] == "FieldDecl"}
            if node["kind"] in ("FunctionDecl", "TypedefDecl"):
                yield f"{node['kind'][:-4].lower()} {name}: {node['type']['qualType']}", None
            if "reserved" in fields or name in CALLERS and fields:
                yield f"size {name} =", f"sizeof({name})"
            for field in fields.keys() - {"reserved"}:
                yield f"field {name}.{field}: {fields[field]} at", f"offsetof({name}, {field})"
            for part in (part for part in parts if part["kind"] == "EnumConstantDecl"):
                yield f"enum {name} {part['name']} =", part["name"]

    def test_nothing_pinned_changes_and_everything_is_pinned(self):
        self.write("facts.c", "#include <stdio.h>\nint main(void) {\n" + "".join(
            f'printf("{text} %ld\\n", (long){number});\n' if number else f'puts("{text}");\n'
            for text, number in self.facts()) + "}")
        self.call(*CLANG, "facts.c", "-o", "facts")
        now, pinned = set(self.call("./facts").stdout.splitlines()), set(PINNED.read_text().splitlines())
        self.assertFalse(pinned - now, "these would break callers")
        self.assertFalse(now - pinned, f"add to {PINNED}:\n" + "\n".join(sorted(now - pinned)))

    def test_the_library_exports_the_functions_and_nothing_else(self):
        declared = {node["name"] for node in self.declarations("-include", "kiln/op.h")
                    if node["kind"] == "FunctionDecl" and node.get("storageClass") != "static"}
        exported = self.call("nm", "-D", "--defined-only", "-j", programs.BUILD / "lib/libkiln.so").stdout
        self.assertEqual(set(exported.split()), declared)

    def test_planners_and_kernels_have_no_state_for_threads_to_share(self):
        sections = self.call("size", "-A", programs.BUILD / "generated/catalogue.a").stdout
        self.assertRegex(sections, r"\.text +[1-9]")
        self.assertFalse(re.findall(r"^\.(?:data|bss) +[1-9].*", sections, re.M))
