""".npy files as NumPy saves them."""
import os

import numpy as np

from support import programs


class Npy(programs.Case):
    def through(self, array, words="", x="x.npy"):
        np.save(self.folder / "x.npy", array)
        self.kiln(f"run elementwise fn=copy x={x} {words} --out y=y.npy --verify")
        return np.load(self.folder / "y.npy")

    def test_every_order_rank_and_type_comes_back(self):
        cube = np.arange(24).reshape(2, 3, 4) - 9
        for dtype in ("f8", "f4", "f2", "i4", "i1"):
            for array in (cube, np.asfortranarray(cube), np.array(7), np.zeros((0, 3)), cube[0, 0]):
                array = array.astype(dtype, order="K")
                np.testing.assert_array_equal(self.through(array), array, strict=True)
        np.testing.assert_array_equal(self.through(cube.astype(">f4")), cube)

    def test_suffixes_lay_it_out_and_a_prefix_converts(self):
        cube = np.arange(24.0).reshape(2, 3, 4) + 250
        np.testing.assert_array_equal(self.through(cube, "perm=2,0,1", "x.npy@1,2,0+1"),
                                      cube.transpose(2, 0, 1))
        np.testing.assert_array_equal(self.through(np.array([257.0, 259]), x="bf16:x.npy"),
                                      np.float32([256, 260]), strict=True)
        np.testing.assert_array_equal(self.through(np.int64([1, -2]), x="i32:x.npy"), [1, -2])

    def test_a_path_may_have_spaces(self):
        np.save(self.folder / "my data.npy", np.float32([-1, 2]))
        self.kiln("run elementwise fn=relu", "x=my data.npy", "--out", "y=my result.npy")
        np.testing.assert_array_equal(np.load(self.folder / "my result.npy"), [0, 2])

    def test_a_line_may_quote_a_path(self):
        np.save(self.write("sub/my #1 data.npy", ""), np.ones((2, 3), "f4"))
        np.save(self.write("sub/bob's.npy", ""), np.ones((2, 3), "f4"))
        words = ('x="my #1 data.npy"@1,0', "x='f32:my #1 data.npy@1,0'", 'x=f32:"my #1 data.npy"@1,0  # it\'s "so',
                 '"x=my #1 data.npy@1,0"', "x=bob's.npy@1,0")
        self.write("sub/work.txt", "".join(f"elementwise fn=relu {word}\n" for word in words))
        expected = "elementwise fn=relu x=f32:2x3@1,0 y=f32:2x3@1,0"
        self.assertEqual([row["problem"] for row in self.kiln_json("run -f sub/work.txt")], [expected] * len(words))
        for word in words:
            for arguments in (["elementwise", "fn=relu", word], [f"elementwise fn=relu {word}"]):
                [row] = self.kiln_json("run", *arguments, cwd=self.folder / "sub")
                self.assertEqual(row["problem"], expected)
        self.refused("run", "needs quotes", "elementwise fn=relu x=my data.npy")
        self.refused("run", "the quote is not closed", 'elementwise fn=relu x="my data.npy')

    def test_bad_files_name_the_cause(self):
        np.save(self.folder / "x.npy", np.ones((4, 4), "f4"))
        whole = (self.folder / "x.npy").read_bytes()
        for length in (0, 3, 9, 50, len(whole) - 1):
            self.write("cut.npy", whole[:length])
            self.refused("run elementwise fn=copy x=cut.npy", "cut.npy: the file is cut off")
        self.write("text.npy", "1,2,3\n4,5,6\n")
        self.refused("run elementwise fn=copy x=text.npy", "it is no .npy file")
        self.refused("run elementwise fn=copy x=none.npy", "none.npy: No such file")
        np.save(self.folder / "complex.npy", np.ones(2, "c8"))
        self.refused("run elementwise fn=copy x=complex.npy", "'<c8'")
        np.save(self.folder / "short.npy", np.ones(2, "i2"))
        self.refused("run elementwise fn=copy x=short.npy", "x=i32:short.npy")

    def test_a_refused_run_leaves_an_old_result(self):
        old = self.write("y.npy", "precious")
        self.refused("run elementwise fn=add a=f32:2 b=f32:3 --out y=y.npy", "do not broadcast")
        self.assertEqual(old.read_text(), "precious")
