"""kiln layout."""
import re
import xml.etree.ElementTree

from support import programs

WHOLE = "((16,4),4):((1,16),64)"
SVG = "{http://www.w3.org/2000/svg}"


class Layouts(programs.Case):
    def offsets(self, words):
        [answer] = self.kiln_json(f"layout {words}")
        return answer["offsets"]

    def test_offsets_of_layouts_slices_tiles_and_partitions(self):
        self.assertEqual(self.offsets("((2,3),4,3):((2,4),12,48)"), list(range(0, 144, 2)))
        self.assertEqual(self.offsets("(0,3)"), [])
        self.assertEqual(self.offsets("((2,2),2) --slice ((1,0:2),0:2)"), [1, 3, 5, 7])
        self.assertEqual(self.offsets(f"{WHOLE} --threads ((8,1),1) --thread 3"), list(range(3, 256, 8)))
        self.assertEqual(self.offsets(f"{WHOLE} --threads ((8,1),1) --thread 3 --packed")[:4], [6, 7, 22, 23])
        tiled = f"{WHOLE} --tile ((4,2),2) --block ((1,1),0)"
        self.assertEqual(self.offsets(f"{tiled} --raked")[:6], [17, 21, 25, 29, 49, 53])
        self.assertEqual(self.offsets(f"{tiled} --packed --threads ((2,2),1) --thread 3"), [54, 55, 118, 119])
        self.assertEqual(self.offsets("10 --threads 2 --steps 3 --thread 1"), [3, 4, 5, 9])

    def test_an_uneven_division_keeps_every_element(self):
        shares = [self.offsets(f"(48,8) --tile (32,4) --block {block}") for block in range(4)]
        self.assertEqual(sorted(sum(shares, [])), list(range(384)))

    def test_the_grid_shows_the_owners(self):
        text = self.kiln("layout (2,4):(4,1) --threads (1,2) --thread 1 --packed").stdout
        self.assertEqual([line.split() for line in text.splitlines()[-2:]],
                         [["0", "T0", "1", "T0", "[2", "T1]", "[3", "T1]"],
                          ["4", "T0", "5", "T0", "[6", "T1]", "[7", "T1]"]])

    def test_the_picture_has_a_colour_for_each_owner(self):
        self.kiln("layout (8,4) --threads (4,2) --svg owners.svg")
        cells = xml.etree.ElementTree.parse(self.folder / "owners.svg").findall(f"{SVG}g")
        self.assertEqual([int(cell[1].text) for cell in cells], list(range(32)))
        pairs = {(cell[0].get("fill"), cell[2].text) for cell in cells}
        self.assertEqual((len(pairs), len(dict(pairs))), (8, 8))

    def test_the_manual_s_pictures_are_current(self):
        docs = programs.ROOT / "docs"
        pictures = re.findall(r"^ +kiln (layout .* --svg (\S+))$", (docs / "layouts.md").read_text(), re.M)
        self.assertEqual(len(pictures), len(list(docs.glob("pictures/*.svg"))))
        for words, name in pictures:
            self.kiln(words.replace("'", ""))
            self.assertEqual((self.folder / name).read_text(), (docs / "pictures" / name).read_text())

    def test_mistakes_are_named(self):
        self.refused("layout", "expected one layout")
        self.refused("layout (4,x)", 'at "x)"')
        self.refused("layout (4,3):(1,(2,2))", "do not nest")
        self.refused("layout (4,3) --threads (2,(1,1))", "do not nest")
        self.refused("layout (4,3) --threads (2,1) --thread 2", "--thread 2: the thread id is out of range")
        self.refused("layout (4,3) --tile (2,3) --block (0,1)", "the blocks are (2,1)")
        self.refused("layout (4,3) --tile (0,3)", "empty")
        self.refused("layout (4,3) --thread 1", "needs --threads")
        self.refused("layout (4,3) --raked --packed", "not both")
        self.refused("layout (4,3) --slice (0:5,1)", "out of range")
        self.refused("layout (99999,99999)", "limit")
        self.refused("layout (4,3) --svg missing/a.svg", "cannot write missing/a.svg")
