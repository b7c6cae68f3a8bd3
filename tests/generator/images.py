"""The built code objects: the audit's findings, and what other means read in them."""
# ctest: builds=release,checked needs=amd
import collections
import re

from support import comgr, programs

IMAGES = programs.BUILD / "generated/obj"


def amd_rows(case):
    rows = collections.defaultdict(dict)
    for row in case.kiln_json("list"):
        if row["target"].startswith("gfx"):
            rows[row["target"]][row["name"]] = row
    case.assertTrue(rows)
    return rows


class Rows(programs.Case):
    def test_they_say_what_the_metadata_says(self):
        manager = comgr.Comgr()
        for target, rows in amd_rows(self).items():
            notes = self.call("llvm-readelf-22", "--notes", *(f"{name}.hsaco" for name in rows),
                              cwd=IMAGES / target).stdout.split("\nFile: ")[1:]
            for note, row in zip(notes, rows.values(), strict=True):
                def values(key):
                    return [int(value) for value in re.findall(rf"\.{key}: +(\d+)", note)]
                self.assertEqual(set(values("max_flat_workgroup_size")), {row["threads"]}, row)
                self.assertEqual(max(values("vgpr_count")), row["registers"], row)
                self.assertEqual(set(values("private_segment_fixed_size")), {0}, row)
                # Attention's main kernels have dynamic memory, and its last one a few static words.
                mixed = row["op"] == "attention_bwd" and row["algorithm"] == "matrix"
                if (static := max(values("group_segment_fixed_size"))) and not mixed:
                    self.assertEqual(static, row["shared_bytes"], row)
                self.assertIn(row["resident"], range(1, 2048 // row["threads"] + 1), row)
            if target in manager.targets():
                comgr.check_folder(self, manager, IMAGES / target)


class Strictly(programs.Case):
    def test_no_amd_image_has_a_finding(self):
        for target in amd_rows(self):
            done = self.call(programs.BUILD / "bin/kiln-gen", "audit", target, "strict", cwd=IMAGES.parent)
            self.assertRegex(done.stdout, rf"^{target}: [1-9]\d* images audited")
