"""AMD's code object manager, with which HIP itself reads an image. It needs no GPU."""
import ctypes
import os

EXECUTABLE = 8


class Comgr:
    def __init__(self):
        self.library = ctypes.CDLL(os.environ.get("KILN_COMGR", "libamd_comgr.so.2"))

    def call(self, name, *arguments):
        status = getattr(self.library, f"amd_comgr_{name}")(*arguments)
        if status != 0:
            raise AssertionError(f"amd_comgr_{name} gave {status}")

    def result(self, kind, name, *arguments):
        value = kind()
        self.call(name, *arguments, ctypes.byref(value))
        return value

    def text(self, name, handle):
        text = ctypes.create_string_buffer(512)
        self.call(name, handle, ctypes.byref(ctypes.c_size_t(len(text))), text)
        return text.value.decode()

    def targets(self):
        return {self.result(ctypes.c_char_p, "get_isa_name", ctypes.c_size_t(i)).value.decode().split("--")[1]
                for i in range(self.result(ctypes.c_size_t, "get_isa_count").value)}

    def read(self, image):
        """The image's ISA, and the symbols of the kernels in its metadata."""
        handle, size = ctypes.c_uint64, ctypes.c_size_t
        data = self.result(handle, "create_data", EXECUTABLE)
        self.call("set_data", data, size(len(image)), image)
        kernels = self.result(handle, "metadata_lookup", self.result(handle, "get_data_metadata", data),
                              b"amdhsa.kernels")
        symbols = []
        for index in range(self.result(size, "get_metadata_list_size", kernels).value):
            kernel = self.result(handle, "index_list_metadata", kernels, size(index))
            symbols.append(self.text("get_metadata_string", self.result(handle, "metadata_lookup", kernel, b".symbol")))
        isa = self.text("get_data_isa_name", data)
        self.call("release_data", data)
        return isa, symbols


def check_folder(case, manager, folder):
    """Holds every code object in the folder of a target to comgr's reading of it."""
    images = sorted(folder.glob("*.hsaco"))
    case.assertTrue(images)
    for image in images:
        isa, symbols = manager.read(image.read_bytes())
        case.assertEqual(isa, f"amdgcn-amd-amdhsa--{folder.name}")
        case.assertTrue(symbols)
        for symbol in symbols:
            case.assertRegex(symbol, rf"^{image.stem}_\w+\.kd$")
