"""docs/getting-started.md, as an integrator follows it."""
import re
import shutil

from support import programs, stories

PAGE = "getting-started.md"
EXAMPLES = programs.ROOT / "examples"
PIXEL = "first pixel 0 40 80\n"
EXTRA = "functions: {twice: {inputs: x, outputs: {y: x + x}}}"
PROJECT = stories.block(PAGE, "cmake", "find_package")


class Installed(stories.Case):
    def setUp(self):
        super().setUp()
        self.install()

    def test_c_finds_it_through_cmake(self):
        self.write("app/CMakeLists.txt", PROJECT)
        shutil.copy(EXAMPLES / "first.c", self.folder / "app/main.c")
        self.build(self.folder / "app", f"-DCMAKE_PREFIX_PATH={self.prefix}",
                   "-DCMAKE_C_FLAGS=-std=c11 -pedantic -Wall -Wextra -Werror")
        self.assertIn(PIXEL, self.bare(self.folder / "app/build/app"))

    def test_cxx_finds_it_through_cmake(self):
        self.write("app/CMakeLists.txt", PROJECT.replace("LANGUAGES C", "LANGUAGES CXX").replace("main.c", "main.cpp"))
        shutil.copy(EXAMPLES / "gemm.cpp", self.folder / "app/main.cpp")
        self.build(self.folder / "app", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertEqual(self.bare(self.folder / "app/build/app"), "d is 0 6 5 12\n")

    def test_both_find_it_through_pkg_config(self):
        script = stories.block(PAGE, "sh", "pkg-config")
        shutil.copy(EXAMPLES / "first.c", self.folder / "main.c")
        self.shell(script, PREFIX=self.prefix)
        self.assertIn(PIXEL, self.bare(self.folder / "app"))
        shutil.copy(EXAMPLES / "gemm.cpp", self.folder)
        self.shell(script.replace("cc main.c", "c++ -std=c++11 -pedantic -Wall -Wextra -Werror gemm.cpp"), PREFIX=self.prefix)
        self.assertEqual(self.bare(self.folder / "app"), "d is 0 6 5 12\n")

    def test_the_hip_example_builds_against_the_real_runtime(self):
        source = shutil.copy(EXAMPLES / "hip_stream.c", self.folder)
        command = re.search(r"\*   (cc .*)", (EXAMPLES / "hip_stream.c").read_text())[1]
        self.shell(f"{command} -Wall -Wextra -Werror", PKG_CONFIG_PATH=self.prefix / "lib/pkgconfig")
        self.assertIn("libamdhip64.so", self.call("readelf", "-d", "a.out").stdout, source)

    def test_a_later_major_version_is_not_found(self):
        self.write("app/CMakeLists.txt", PROJECT.replace("kiln 0.1", "kiln 1.0"))
        done = self.call("cmake", "-S", "app", "-B", "app/build", f"-DCMAKE_PREFIX_PATH={self.prefix}", status=1)
        self.assertIn('compatible with requested version "1.0"', " ".join(done.stderr.split()))

    def test_it_needs_no_driver_and_knows_no_folder_of_the_build(self):
        dynamic = self.call("readelf", "-d", self.prefix / "lib/libkiln.so").stdout
        self.assertIn("soname: [libkiln.so.0]", dynamic)
        self.assertNotRegex(dynamic, "hip|cuda|PATH")
        self.assertIn("verified  yes", self.bare(self.prefix / "bin/kiln", "run", "gemm a=f32:9x8 b=f32:8x7", "--verify"))
        for path in self.prefix.rglob("*"):
            for folder in (programs.ROOT, programs.BUILD, self.folder / "first") if path.is_file() else ():
                self.assertFalse(f"{folder}/".encode() in path.read_bytes(), f"{path} names {folder}")


class Packages(stories.Case):
    def test_each_holds_a_working_install(self):
        (self.folder / "build").symlink_to(programs.BUILD)
        self.shell(stories.block(PAGE, "sh", "cpack").strip() + ' -B "$PWD/made"')
        [archive], [deb] = self.folder.glob("made/*.tar.gz"), self.folder.glob("made/*.deb")
        self.shell(f"mkdir tgz && tar -xf {archive} -C tgz --strip-components=1 && dpkg-deb -x {deb} deb")
        self.assertIn("libyaml", self.call("dpkg-deb", "-f", deb, "Depends").stdout)
        shutil.copy(EXAMPLES / "first.c", self.folder / "main.c")
        for prefix in (self.folder / "tgz", self.folder / "deb/usr"):
            self.shell(stories.block(PAGE, "sh", "pkg-config"), PREFIX=prefix)
            self.assertIn(PIXEL, self.bare(self.folder / "app"))
            self.assertIn("cpu", self.bare(prefix / "bin/kiln", "devices"))


class Fetched(stories.Case):
    def test_it_builds_as_a_part_of_a_project_with_a_pack(self):
        project = PROJECT.replace("find_package(kiln 0.1 REQUIRED)\n", stories.block(PAGE, "cmake", "FetchContent"))
        # A target of this name is the project's own affair.
        project = project.replace("include(", "add_library(PkgConfig::YAML INTERFACE IMPORTED)\ninclude(")
        self.write("my app/CMakeLists.txt", project + "kiln_add_pack(more SPECS more.yaml)\nadd_dependencies(app more)\n")
        self.write("my app/more.yaml", "instances: [{algorithm: elementwise/cpu_tiled, fn: [scale, twice], type: f32, tile: 32x32}]")
        shutil.copy(EXAMPLES / "first.c", self.folder / "my app/main.c")
        self.build(self.folder / "my app", f"-DKILN_URL=file://{self.repository('kiln')}",
                   f"-DKILN_EXTRA_SPECS={self.write('extra/f.yaml', EXTRA).parent}",
                   *(f"-DKILN_{key}={value}" for key, value in stories.SMALL.items()), target="app")
        self.assertIn(PIXEL, self.bare(self.folder / "my app/build/app"))
        pack = (self.folder / "my app/build/more.so").read_bytes()
        self.assertEqual(set(re.findall(rb"\0elementwise_(cpu_\w+_t32x32|cpu_general_twice)\0", pack)),
                         {b"cpu_tiled_scale_f32_t32x32", b"cpu_tiled_twice_f32_t32x32"})
        # Kiln's flags and tests stay its own, and it is optimised even with no build type.
        self.assertRegex(self.call("ninja", "-C", "my app/build", "-t", "commands", "kiln").stdout, r"-O2 .*select\.c")
        command = self.call("ninja", "-C", "my app/build", "-t", "commands", "-s", "CMakeFiles/app.dir/main.c.o").stdout
        self.assertNotRegex(command, "-W|-D|-O")
        self.assertFalse(list(self.folder.glob("my app/build/**/CTestTestfile.cmake")))
