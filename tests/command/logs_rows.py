"""MIOpenDriver's pools, softmaxes, norms and reductions. Each expected problem follows from what MIOpen's flags mean."""
from support import programs

RELU = "elementwise fn=relu x=f32:3"
LOG = "MIOpen(HIP): Command [LogCmdAnyOp] ./bin/MIOpenDriver"
POOL_LOG = "MIOpen(HIP): Command [Pooling_logging_cmd] ./bin/MIOpenDriver"
SIZES = "-n 2 -c 4 -H 9 -W 8"
X = "2x4x9x8"


class ImportCase(programs.Case):
    def problems(self, text):
        return [row["problem"] for row in self.kiln_json("workload -", stdin=text)]

    def check(self, command, *expected, caveats=()):
        """It gives these problems, which run, and a caveat that starts with each of these."""
        self.assertEqual(self.problems(command), self.problems("\n".join(expected)), command)
        notes = self.kiln("run -f - --verify --device cpu", stdin=command).stderr.splitlines()
        notes = [note.removeprefix("kiln: -:1: ") for note in notes if "no part of a problem" not in note]
        self.assertEqual(len(notes), len(caveats), (command, notes))
        for note, start in zip(notes, caveats):
            self.assertTrue(note.startswith(start), (command, note))


class Pools(ImportCase):
    def test_each_form_of_the_input(self):
        keys = "kind=avg window=3,2 stride=2,1 pad=1,0"
        for sizes in (SIZES, f"-W {X}", f"--input {X},NCHW", f"--input {X},288x72x8x1"):
            self.check(f"MIOpenDriver pool {sizes} -y 3 -x 2 -v 2 -u 1 -p 1 -m avg",
                       f"pool_fwd x=f32:{X} {keys}", f"pool_bwd dy=f32:2x4x5x7 dx=f32:{X} {keys}")
        last = f"pool_fwd x=f16:{X}@0,2,3,1 window=3 stride=1"
        self.check(f"poolfp16 -W {X},NHWC -F 1", last)
        self.check(f"poolfp16 --input {X},288x1x32x4 -F 1", last, caveats=["--input"])
        self.check(f"pool --input {X},400x100x10x1 -F 1", f"pool_fwd x=f32:{X}:400,100,10,1 window=3 stride=1")

    def test_depth(self):
        for sizes in (f"-d 3 -D 5 {SIZES}", "--input 2x4x5x9x8"):
            self.check(f"poolbfp16 {sizes} -Z 2 -s 3 -o 1 -m avg_in -F 1",
                       "pool_fwd x=bf16:2x4x5x9x8 kind=avg count_pad=yes window=2,3,3 stride=3,1,1 pad=1,0,0")
        self.check(f"pool -D 5 {SIZES} -F 1", f"pool_fwd x=f32:{X} window=3 stride=1", caveats=["-D 5"])

    def test_padding_modes(self):
        command, problem = f"pool {SIZES} -v 2 -u 2 -F 1", f"pool_fwd x=f32:{X} window=3 stride=2"
        self.check(command, f"{problem} y=f32:2x4x4x3")
        self.check(f"{command} -z same -p 1", f"{problem} y=f32:2x4x5x4 pad_lo=1,0 pad_hi=1,1")
        self.check(f"{command} -z valid -q 1", problem, caveats=["-q 1"])

    def test_indices(self):
        keys = "window=3 stride=1"
        self.check(f"pool {SIZES} -M 1", f"pool_fwd x=f32:{X} indices=u8 {keys}",
                   f"pool_bwd dy=f32 dx=f32:{X} indices=u8 {keys}")
        for words, kind, caveats in (("", "i32", ["--index_type", "--index_position 0"]),
                                     ("-M 1 -I miopenIndexUint16", "i32", ["-I"]),
                                     ("-M 1 -I miopenIndexUint32", "i32", []), ("-M 1 -I miopenIndexUint64", "i64", [])):
            self.check(f"pool -W 1x2x16x17 -F 2 {words}", f"pool_bwd dy=f32 dx=f32:1x2x16x17 indices={kind} {keys}",
                       caveats=caveats)

    def test_the_log_has_a_line_for_each_call(self):
        command, keys = f"{POOL_LOG} pool -M 1 --input {X},288x1x32x4 -y 2 -x 2 -v 2 -u 2 -m max -t 1", "window=2"
        self.check(f"{command} -F 1", f"pool_fwd x=f32:{X}@0,2,3,1 {keys}", caveats=["-F 1"])
        for backward in (0, 2):
            self.check(f"{command} -F {backward}", f"pool_bwd dy=f32 dx=f32:{X}@0,2,3,1 indices=u8 {keys}")


class Rows(ImportCase):
    def test_softmax(self):
        self.check(f"softmax {SIZES}", f"softmax_fwd x=f32:{X} reduce=1", f"softmax_bwd y=f32:{X} reduce=1")
        self.check(f"softmaxbfp16 {SIZES} -F 1 -a 0 -L NHWC", f"softmax_fwd x=bf16:{X}@0,2,3,1 reduce=1")
        self.check(f"{LOG} softmaxfp16 {SIZES} -F 2 -a 2 -m 0 -A 1.000000 -B 0.000000",
                   f"softmax_bwd y=f16:{X} reduce=1,2,3 log=yes")

    def test_layer_norms(self):
        keys = "scale=f16:9x8 mean=f16:2x4 inv_std=f16:2x4 reduce=2,3 eps=0.001"
        both = f"layernorm_fwd x=f16:{X} bias=f16:9x8 {keys}", f"layernorm_bwd x=f16:{X} {keys}"
        self.check("layernormfp16 -N 2 -C 4 -H 9 -W 8 -o 2 -m 1 -e 1e-3", *both)
        self.check(f"layernormfp16 --input {X} -o 2 -m 1 -e 1e-3 -F 0", *both)
        self.check(f"layernormfp16 {SIZES} --nomalized_dim 2 -m 1 -e 1e-3", both[0])
        self.check("layernorm -N 2 -C 0 -H 0 -W 8 -L NW -o 1 -F 2", "layernorm_bwd x=f32:2x8", caveats=["--mode 0"])
        self.check("layernorm -N 2 -C 4 -D 3 -H 9 -W 8 -L NDHWC -F 1",
                   "layernorm_fwd x=f32:2x4x3x9x8@0,2,3,4,1 reduce=3,4")
        self.check(f"addlayernorm -X {X} -m 3", f"layernorm_fwd x=f32:{X} residual=f32:{X} scale=f32:8 bias=f32:8",
                   caveats=["addlayernorm"])

    def test_rms_and_group_norms(self):
        keys = "x=bf16:3x8 scale=bf16:8 inv_std=bf16:3"
        self.check("t5layernormbfp16 -X 3x8", f"rmsnorm_fwd {keys}", f"rmsnorm_bwd {keys}")
        self.check("t5layernorm -X 3x8,1x3 -m 4 -F 1", "rmsnorm_fwd x=f32:3x8", caveats=["-X"])
        self.check(f"groupnorm {SIZES} -D 0 -g 2 -m 1 -F 0", f"groupnorm_fwd x=f32:{X} scale=f32:4 bias=f32:4 groups=2")
        self.check("groupnorm -n 2 -c 4 -H 0 -W 8", "groupnorm_fwd x=f32:2x4x8 groups=4")
        self.check(f"groupnorm {SIZES}", "groupnorm_fwd x=f32:2x4x14x9x8 groups=4", caveats=["--in_d 14"])

    def test_a_norms_log_has_only_the_tensors_axes(self):
        axis = "the log has no --normalized_dim"
        self.check(f"{LOG} layernormfp16 -n 2 -c 4 -W 8 -F 1 -m 0", "layernorm_fwd x=f16:2x4x8 mean=f16 inv_std=f16",
                   caveats=[axis])
        self.check("layernormfp32 -n 2 -c 4 -F 2 -m 1", "layernorm_bwd x=f32:2x4 scale=f32:4", caveats=[axis])
        self.check("addlayernormfp16 -n 2 -c 4 -F 1 -m 2", "layernorm_fwd x=f16:2x4 residual=f16 mean=f16 inv_std=f16",
                   caveats=[axis, "addlayernorm"])
        self.check("t5layernormfp32 -n 2 -c 4 -F 1 -m 4", "rmsnorm_fwd x=f32:2x4", caveats=["-F 1"])
        self.check(f"{LOG} groupnormfp64 {SIZES} -g 2 -m 0 -F 1", f"groupnorm_fwd x=f64:{X} groups=2")

    def test_reductions(self):
        for op, kind in enumerate(("sum", "prod", "min", "max", "absmax", "mean", "norm1", "norm2")):
            self.check(f"reduce -D 2,3,4 -O {op} -N 1", f"reduce x=f32:2x3x4 kind={kind} reduce=0,2")
        x = "reduce x=f32:2x3 reduce=1"
        self.check(f"{LOG} reducefp -A 1 -B 0 -C 1 -D 2,3 -I 1 -N 0 -O 3 -R 1", f"{x} kind=max",
                   f"{x} kind=argmax y=i32", caveats=["-N 0", "-I 1"])
        self.check("reducefp16 -D 2,3 -R 1 -C 0 -I 1", "reduce x=f16:2x3", caveats=["-C 0"])
        self.check(f"{LOG} reducefp64 -A 0 -B 0 -C 6 -D 2,3 -R 1", "reduce x=f64:2x3", caveats=["-A 0"])

    def test_reductions_of_one_axis(self):
        x = "reduce x=f32:2x3x4"
        self.check("reducecalculation -X 2x3x4", f"{x} reduce=1")
        self.check("reducecalculation -X 2x3x4 -O 1 -R 2", f"{x} kind=prod")
        self.check("reduceextreme -X 2x3x4", f"{x} kind=argmin y=i32 reduce=0")
        self.check(f"{LOG} reduceextremefp32 -input 2x3x4 -F 1 -R 2 -O 2", f"{x} kind=argmax y=i32")
        self.check("reduceextreme -X 2x3x4 -R 2 -O 3", f"{x} kind=min", f"{x} kind=argmin y=i32", caveats=["-O 3"])
        self.check("sumbfp16 -n 2 -c 0 -W 4", "reduce x=bf16:2x4")
        self.check("argmax -n 2 -c 3 -W 4", f"{x} kind=argmax y=i32 reduce=0")


class OddLines(ImportCase):
    def test_what_kiln_cannot_honour_is_named(self):
        for command, cause in (("pool -m min", "-m min"), ("pool -r 1", "-r 1"), ("pool -y 40", "-y 40"),
                               ("pool -W 2x3x4", "-W 2x3x4"), ("pool --input 2x3x", "--input 2x3x"),
                               (f"pool -W {X},8x1", f"-W {X},8x1"), (f"pool -W {X},NCW", f"-W {X},NCW"),
                               (f"pool -W {X} -n 3", "-n 3"), (f"pool -W {X} -O 2x4x7x6", "-O 2x4x7x6"),
                               (f"pool -W {X} -H 2x4x7x6", "-H 2x4x7x6"), ("poolint8 -n 1", "poolint8"),
                               ("softmax -A 2", "-A 2"), ("softmax -B 1", "-B 1"), ("softmax -a 3", "-a 3"),
                               ("layernorm -X 2x3", "--normalized_dim 3"), ("layernorm -m 2", "-m 2"),
                               ("layernorm -X 2x3 -o 1 -L NHWC", "-L NHWC"), ("layernorm -e -1", "-e -1"),
                               (f"layernorm -X {X} -H 3", "-H 3"), ("t5layernorm -X 1x1x1x1x1x1x1x1x1", "-X 1x1"),
                               ("addlayernorm -F 2", "-F 2"), ("groupnorm -g 5", "-g 5"), ("groupnorm -F 2", "-F 2"),
                               ("reduce -A 0", "-A 0"), ("reduce -B 1", "-B 1"), ("reduce -O 4 -I 1", "-I 1"),
                               ("reduce -O 8", "-O 8"), ("reduce -R 4", "-R 4"), ("reduce -R 1,1", "-R 1,1"),
                               ("reduceint8 -R 1", "reduceint8"), ("reducecalculation -N 1", "-N 1"),
                               ("reduceextreme -R 3", "-R 3"),
                               ("reducecalculationfp16 -F 1 -n 0 -R 1 -O 2", "the log has no --input"),
                               (f"{LOG} sumfp16 -n 2 -c 3 -F 1 -n 0", "the log has no --DimToReduce"),
                               ("sumfp16 -n 2 -c 3 -F 1 -n 1 -R 0", "-n 1"),
                               ("argmaxbf16 -n 2 -c 3 -F 1", "the log has no --DimToReduce")):
            self.write("app.log", f"{RELU}\n{command}\n")
            self.refused("workload app.log", f"app.log:2: left out: {cause}")

    def test_other_text_is_no_bare_command(self):
        self.assertEqual(self.problems("reduce x=f32:4x4"), ["reduce x=f32:4x4 y=f32:4 kind=sum reduce=1"])
        text = "sum -1.5\npool - 4 threads\nsummary -v\nreduce the batch -n 2\nsoftmax -F 1\n"
        self.assertEqual(self.problems(text), ["softmax_fwd x=f32:100x3x32x32 y=f32:100x3x32x32 reduce=1 log=no scale=1"])

    def test_an_op_whose_name_starts_alike_is_passed_over(self):
        done = self.kiln("workload -", stdin=f"{RELU}\nMIOpenDriver softmaxlossfp16 -n 1\n")
        self.assertIn("an op that Kiln does not read: softmaxlossfp16", done.stderr)
