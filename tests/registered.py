"""CTest has tests and a label for every op of the registry."""
# ctest: builds=release needs=cpu
import json

from support import programs


class Labels(programs.Case):
    def test_each_op_labels_the_self_test_of_its_instances(self) -> None:
        listing = self.call("ctest", "--test-dir", programs.BUILD / "tests", "--show-only=json-v1",
                            "-R", "^kernels/instances/all_pass_the_self_test/.*@gpu").stdout
        ops = set()
        for test in json.loads(listing)["tests"]:
            op = test["name"].split("/")[-1].removesuffix("@gpu")
            self.assertIn(op, *(each["value"] for each in test["properties"] if each["name"] == "LABELS"))
            ops.add(op)
        self.assertEqual(ops, {row["op"] for row in self.kiln_json("list")})
