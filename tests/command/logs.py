"""Workloads made from logs. Each expected problem follows from the vendor's account of its flags."""
import os
import pathlib

import numpy as np

from support import programs

RELU = "elementwise fn=relu x=f32:3"
CONV = "MIOpenDriver conv -n 2 -c 4 -H 9 -W 8 -k 6 -y 3 -x 2"
NORM = "MIOpenDriver bnorm -n 2 -c 3 -H 4 -W 5"
SIZES = "-m 200 -n 300 -k 400"


class Translation(programs.Case):
    def problems(self, text, **options):
        return [row["problem"] for row in self.kiln_json("workload -", stdin=text, **options)]

    def check(self, command, *expected):
        self.assertEqual(self.problems(command), self.problems("\n".join(expected)), command)

    def test_miopen_convolutions(self):
        x, w, y = "f32:2x4x9x8", "f32:6x4x3x2", "f32:2x6x7x7"
        forward, data = f"conv_fwd x={x} w={w}", f"conv_bwd_data dy={y} w={w} dx={x}"
        weight = f"conv_bwd_weight x={x} dy={y} dw={w}"
        self.check(CONV, forward, data, weight)
        self.check(f"{CONV} -F 6", data, weight)
        self.check(f"{CONV} --forw 1 --conv_stride_d 0 --dilation_d 0 --in_d 1 -b 1", f"{forward} bias=f32:6")
        self.check(f"{CONV} -F 1 -p 1 -q 2 -u 2 -v 3 -l 2 -j 1 -g 2",
                   f"conv_fwd x={x} w=f32:6x2x3x2 pad=1,2 stride=2,3 dilation=2,1 groups=2")
        self.check(f"{CONV} -F 1 -z same", f"{forward} pad=1,0")
        self.check(f"{CONV} -F 1 -z valid -p 5", forward)
        self.check(f"{CONV} -F 1 --in_layout NHWC -f CHWN", f"conv_fwd x={x}@0,2,3,1 w={w}@1,2,3,0 y={y}")
        self.check("convbfp16 -_ 3 -! 5 -@ 2 -# 3 -$ 1 -F 1 -I NDHWC -O NDHWC  # a note",
                   "conv_fwd x=bf16:100x3x5x32x32@0,2,3,4,1 w=bf16:32x3x2x3x3 stride=3,1,1 pad=1,0,0")

    def test_a_transposed_convolution_exchanges_its_directions(self):
        small, w, large, keys = "f32:2x4x9x8", "f32:4x3x3x2", "f32:2x6x18x9", "stride=2,1 pad=1,0 groups=2"
        self.check(f"{CONV} -m trans -u 2 -p 1 -Y 1 -g 2", f"conv_bwd_data dy={small} w={w} dx={large} {keys}",
                   f"conv_fwd x={large} w={w} {keys}", f"conv_bwd_weight x={large} dy={small} dw={w} {keys}")

    def test_miopen_batchnorms(self):
        x = "x=f32:2x3x4x5"
        self.check(NORM, f"batchnorm_fwd {x} reduce=0 save=no")
        self.check(f"{NORM} -m 1 -F 1 -s 1 -r 1", f"batchnorm_fwd {x} running_variance=unbiased")
        self.check(f"{NORM} -m 1 -F 2 -r 1 -L NHWC", f"batchnorm_infer {x}@0,2,3,1")
        self.check(f"{NORM} -m 1 -F 0 -b 1", f"batchnorm_bwd {x}")
        self.check("bnormfp16 -D 7 -m 1 -b 1 -s 1", "batchnorm_bwd x=f16:32x3x7x32x32 stats=saved")

    def test_miopens_own_log_has_its_quirks(self):
        log, x = "MIOpen(HIP): Command [LogCmdBNorm] ./bin/", "x=f32:2x3x4x5"
        self.check(f"{log}{NORM} -m 1 --forw 1 -b 0 -r 1", f"batchnorm_fwd {x}")
        self.check(f"{log}{NORM} -m 1 --forw 1 -b 0 -s 1", f"batchnorm_fwd {x} save=no running_variance=unbiased")
        self.check(f"{log}{NORM} -m 1 --forw 0 -b 1 -r 1", f"batchnorm_bwd {x} stats=saved")
        self.check(f"[LogCmdConvolution] {CONV} -m trans -g 2 -F 2", "conv_fwd x=f32:2x12x11x9 w=f32:4x6x3x2 groups=2")

    def test_each_generation_of_miopens_log(self):
        log, x = "MIOpen(HIP): Command [LogCmdBNorm] ./bin/", "x=f32:2x3x4x5"
        saved, running = f"batchnorm_fwd {x}", f"batchnorm_fwd {x} save=no running_variance=unbiased"
        self.check(f"{log}{CONV} -F 1 -t 1 -M 0", "conv_fwd x=f32:2x4x9x8 w=f32:6x4x3x2")
        self.check(f"{log}{NORM} -m 1 -I 0 --forw 1 -b 0 -s 1 --layout NCHW", saved)
        self.check(f"{log}{NORM} -m 1 -I 0 --forw 1 -b 0 -r 1 --layout NCHW", running)
        self.check(f"{log}{NORM} -m 1 -I 0 --forw 0 -b 1 --layout NCHW", f"batchnorm_bwd {x} stats=recompute")
        for words in ("-m 1 -I 0 -s 1 --layout NCHW", "-m 1 -s 1 --layout NCHW", "-M 1 -r 1"):
            self.check(f"{log}{NORM} --forw 0 -b 1 {words}", f"batchnorm_bwd {x} stats=saved")
        # Only the log of ROCm 6.0 to 6.2 has -M, so the line needs no prefix.
        self.check(f"{NORM} -M 1 --forw 1 -b 0 -r 1", saved)
        self.check(f"{NORM} -M 0 --forw 1 -b 0 -s 1", f"{running} reduce=0")
        self.assertIn("add -I 0", self.kiln("workload -", stdin=f"{log}{NORM} -m 1 -F 1 -s 1 --layout NCHW").stderr)

    def test_batchnorms_of_mixed_types_and_with_relu(self):
        sizes, x = "-n 2 -c 3 -H 4 -W 5 -m 1", "2x3x4x5"
        self.check(f"bnormfp16fp32 {sizes} -I 0 -F 2 -L NHWC", f"batchnorm_infer x=f16:{x}@0,2,3,1 scale=f16:3 bias=f16:3")
        self.check(f"bnormbfp16fp32 {sizes} -b 1", f"batchnorm_bwd x=bf16:{x} scale=bf16:3 dy=f32:{x} dx=f32:{x}")
        self.check(f"bnorm {sizes} -f 3 -x 0 -y 0 -z 0 -s 1", f"batchnorm_fwd x=f32:{x} fn=relu")
        self.check(f"bnorm {sizes} -f 3 -b 1", f"batchnorm_bwd x=f32:{x} fn=relu_grad fn.y=f32:{x}")

    def test_options_that_go_unused_are_named(self):
        for command, name in ((f"{CONV} --in_d 8", "--in_d 8"), ("rocblas-bench -f gemm --batch_count 7", "no batch"),
                              ("hipblaslt-bench --c_equal_d --beta 1 --c_type f32_r", "--c_equal_d")):
            self.assertIn(name, self.kiln("workload -", stdin=command).stderr)

    def test_rocblas(self):
        factors = "a=f32:200x400@1,0 b=f32:400x300@1,0"
        self.check(f"rocblas-bench -f gemm {SIZES} --batch_count 9", f"gemm {factors} d=f32:200x300@1,0")
        self.check(f"rocblas-bench -f gemm -r d {SIZES} --transposeA T --lda 512 --transposeB C --ldc 256"
                   " --alpha -.5 --beta 2",
                   "gemm a=f64:200x400:512,1 b=f64:400x300 c=f64:200x300:1,256 d=same:c alpha=-0.5 beta=2")
        self.check(f"rocblas-bench -f gemm_ex {SIZES} --beta 1 --outofplace",
                   f"gemm {factors} c=f32:200x300@1,0 d=f32:200x300@1,0")
        self.check(f"rocblas-bench -f gemm_strided_batched_ex {SIZES} --a_type i8_r --b_type i8_r"
                   " --c_type i32_r --d_type i32_r --compute_type i32_r --batch_count 5 --stride_a 0"
                   " --stride_b 130000 --stride_d 70000",
                   "gemm a=i8:5x200x400:0,1,200 b=i8:5x400x300:130000,1,400 d=i32:5x200x300:70000,1,200")

    def test_hipblaslt(self):
        self.check("hipblaslt-bench -m 2 -n 3 -k 4 --beta 1", "gemm a=f16:2x4@1,0 b=f16:4x3@1,0 c=f16:2x3@1,0 d=f16:2x3@1,0")
        batched = "hipblaslt-bench -m 2 -n 3 -k 4 --batch_count 5 --stride_a 0 --transB=T -r bf16_r"
        self.check(batched, "gemm a=bf16:5x2x4@0,2,1 b=bf16:5x4x3 d=bf16:5x2x3@0,2,1")
        self.check(f"{batched} --any_stride --bias_vector --bias_type f32_r --activation_type relu",
                   "gemm a=bf16:5x2x4:0,1,2 b=bf16:5x4x3 d=bf16:5x2x3@0,2,1 epilogue=bias_relu epilogue.bias=f32:2x1")

    def test_hipblaslts_fp8_and_scales(self):
        command = "hipblaslt-bench -m 2 -n 3 -k 64 --transA T --c_type bf16_r --d_type bf16_r"
        operands = "gemm a={}:2x64 b={}:64x3@1,0 d=bf16:2x3@1,0"
        for words, scales in (("--scaleA --scaleB", "a_scale=f32:scalar b_scale=f32:scalar"),
                              ("--scaleA s --scaleB v", "a_scale=f32:scalar b_scale=f32:1x3"),
                              ("--scaleA 2 --scaleB 1", "a_scale=f32:2x1 b_scale=f32:scalar"),
                              ("--scaleA 0 --scaleB 0", ""),
                              ("--scaleA 3 --scaleB 3", "a_scale=e8m0:2x2 a_block=1,32 b_scale=e8m0:2x3@1,0 b_block=32,1")):
            self.check(f"{command} --a_type f8_r --b_type bf8_r {words}", f"{operands.format('f8e4m3', 'f8e5m2')} {scales}")
        self.check(f"{command} --a_type bf8_fnuz_r --b_type f8_fnuz_r", operands.format("f8e5m2fnuz", "f8e4m3fnuz"))

    def test_hipblaslts_batch_mode_and_bias_stride(self):
        command = "hipblaslt-bench -m 2 -n 3 -k 4 --batch_count 5 --stride_a 0 --any_stride"
        rest = "b=f16:5x4x3@0,2,1 d=f16:5x2x3@0,2,1"
        self.check(f"{command} --batch_mode 1", f"gemm a=f16:5x2x4@0,2,1 {rest}")
        for stride, bias in ((0, "2x1"), (8, "5x2x1:8,1,1")):
            self.check(f"{command} --batch_mode 0 --bias_vector --bias_source d --bias_stride {stride} --activation_type relu",
                       f"gemm a=f16:5x2x4:0,1,2 {rest} epilogue=bias_relu epilogue.bias=f16:{bias}")

    def test_a_translated_product_is_the_one_that_blas_computes(self):
        [line] = self.problems("rocblas-bench -f gemm -m 3 -n 4 -k 5 --transposeA T --lda 7 --ldb 5 --ldc 3")
        a, b = np.arange(15, dtype="f4").reshape(5, 3), np.arange(20, dtype="f4").reshape(5, 4)
        np.save(self.folder / "a.npy", a.T)
        np.save(self.folder / "b.npy", b)
        self.kiln(f"run {line.replace('f32:3x5', 'a.npy').replace('f32:5x4', 'b.npy')} --out d=d.npy")
        np.testing.assert_array_equal(np.load(self.folder / "d.npy"), a.T @ b)

    def test_commands_are_found_as_logs_and_scripts_have_them(self):
        clean = self.problems(f"{CONV} -F 1")
        for text in (f"[2] MIOpen(HIP): Command [LogCmdConvolution] ./bin/{CONV} -F 1 -t 1\n",
                     f"\ufeff# run it\r\n\r\nA=1 C:\\{CONV.replace(' ', '.exe ', 1)} -F 1  \r\n",
                     f"{CONV} -F 1".replace(" ", "\xa0"),
                     f"set -e\n{CONV} \\\r\n  -F 1 2>&1 | tee out\n",
                     f"\033[32m{CONV} -F 1\033[0m\nMIOpenDriver was built today\n",
                     f'{CONV} -F 1; sh -c "{CONV} -F 1"'):
            self.assertEqual(self.problems(text), clean, text)


# ctest next: needs=every_function
class Activations(programs.Case):
    def test_hipblaslts_are_the_same_functions(self) -> None:
        for words, function in (("gelu", "gelu_tanh"), ("gelu --bias_vector", "bias_gelu_tanh"),
                                ("swish", "silu"), ("swish --bias_vector", "bias_silu")):
            [row] = self.kiln_json("workload -", stdin=f"hipblaslt-bench --activation_type {words}")
            self.assertIn(f"epilogue={function}", row["problem"].split())


class OddLines(programs.Case):
    def test_what_kiln_cannot_honour_is_named_and_the_rest_is_done(self):
        for command, cause in ((f"{CONV} --pad_val 1", "--pad_val 1"),
                               (f"{NORM} -f 2", "-f 2"),
                               (f"{CONV} -n8", "-n8"),
                               (f"{CONV} -I NCHWc4", "-I NCHWc4"),
                               (f"{CONV} -g 3", "-g 3"),
                               (f"{CONV} -u 0", "-u 0"),
                               (f"{CONV} -n 99999999999999999999", "-n 9999"),
                               (f"{CONV} -y 20", "the filter and the padding leave no output"),
                               (f"{CONV} -n 1 2", '"2"'),
                               ("MIOpenDriver convint8 -n 1", "convint8"),
                               (f"{NORM} -A 2", "-A 2"),
                               ("rocblas-bench -f gemm -r z", "-r z"),
                               ("rocblas-bench -f gemm --ldc --lda 4", "--ldc: expected"),
                               ("rocblas-bench -m 4", "--function"),
                               ("hipblaslt-bench --amaxD --a_type f6_r", "--amaxD: Kiln cannot honour it; --a_type f6_r"),
                               ("hipblaslt-bench --scaleA 1001", "--scaleA 1001"),
                               ("hipblaslt-bench --activation_type clamp", "--activation_type clamp"),
                               ("gemm a=f32:2x3 b=f3  # kiln: cut short", "b=f3")):
            self.write("app.log", f"{RELU}\n{command}\n")
            done = self.kiln("run -f app.log", status=2)
            self.assertIn(f"app.log:2: left out: {cause}", done.stderr)
            self.assertIn(RELU, done.stdout)

    def test_unknown_options_keep_their_problems_with_one_warning(self):
        plain = [f"{CONV} -F 1", f"{CONV} -F 2", f"{NORM} -m 1", "rocblas-bench -f gemm", "hipblaslt-bench -m 5"]
        self.write("new.log", "".join(f"{line} --novelty {i} 7 -K --newer=-1\n" for i, line in enumerate(plain)))
        done = self.kiln("workload new.log")
        self.assertEqual(done.stdout, self.kiln("workload -", stdin="\n".join(plain)).stdout)
        self.assertEqual(done.stderr, "kiln: new.log: warning: read as if these unknown options were absent:"
                                      " --novelty -K --newer\n")

    def test_near_misses_and_other_ops_are_named_but_no_failure(self):
        self.write("app.log", "rocblas-bench -f axpy -n 9 --incx 1\nrocblas-bench -f axpy -n 8\n"
                              "rocblas-bench -f gemm_ex -r h --compute_type h --solution_index 7\n")
        self.assertEqual(self.kiln("workload app.log").stderr.splitlines(),
                         ["kiln: app.log:1: passed over, as an op that Kiln does not read: axpy",
                          "kiln: app.log:3: --compute_type h: Kiln computes in f32",
                          "kiln: app.log: passed over, as no part of a problem: --solution_index"])

    def test_kilns_log_is_read_amid_other_output_and_measured_once(self):
        log = self.kiln(f"run {RELU}", KILN_LOG="1").stderr
        self.write("app.log", f"gemm took 3 ms\n{log}\r 50%|##| 1/2{log}\0\n[1,0]<stderr>:{log}# {log}".encode() + b"\xff\n")
        [row] = self.kiln_json("workload app.log")
        self.assertEqual((row["line"], row["count"]), (2, 3))
        [measured] = self.kiln_json("profile -f app.log --top 1 --budget 10")
        self.assertEqual(measured["problem"], row["problem"])

    def test_a_list_allows_no_other_text(self):
        self.write("list.txt", f"{RELU}\nelementwize fn=relu x=f32:3\n")
        self.refused("workload list.txt", "list.txt:2: ")
        self.write("wide.log", CONV.encode("utf-16"))
        self.refused("workload wide.log", "UTF-8")
        self.write("lrn.log", "MIOpenDriver lrn -n 1\n")
        self.refused("workload lrn.log", "no problem that Kiln can run")


class Samples(programs.Case):
    def test_the_outside_samples_all_translate(self):
        samples = sorted(pathlib.Path(os.environ.get("KILN_CASES", "none")).glob("*logs/*.txt"))
        if not samples:
            self.skipTest("KILN_CASES has no logs")
        for path in samples:
            commands = [line for line in path.read_text().splitlines() if not line.startswith("#")]
            self.assertGreaterEqual(sum(row["count"] for row in self.kiln_json("workload", path)), len(commands))
