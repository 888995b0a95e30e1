"""The readers in src/binary against real compressors, compilers and linkers."""
import ctypes
import os
import random
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from support import run, scratch

TOOL = Path(os.environ["TOOLS"]) / "offload"
KERNEL = """struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" __attribute__((global)) void NAME(int *p) { *p = 1; }
"""
LEVEL, WINDOW_LOG, LONG_RANGE, CONTENT_SIZE, CHECKSUM = 100, 101, 160, 200, 201  # ZSTD_cParameter
FLUSH, END = 1, 2


class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("at", ctypes.c_size_t)]


def compress(pieces, settings):
    """One frame from libzstd, in which each piece ends a block."""
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_createCCtx.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.ZSTD_createCCtx())
    for name, value in settings.items():
        library.ZSTD_CCtx_setParameter(context, name, value)
    size = sum(map(len, pieces))
    library.ZSTD_CCtx_setPledgedSrcSize(context, ctypes.c_ulonglong(size))
    room = ctypes.create_string_buffer(2 * size + 4096)
    out = Buffer(ctypes.cast(room, ctypes.c_char_p), len(room), 0)
    for number, piece in enumerate(pieces, 1):
        left = library.ZSTD_compressStream2(context, ctypes.byref(out), ctypes.byref(Buffer(piece, len(piece), 0)),
                                            END if number == len(pieces) else FLUSH)
        assert left == 0
    library.ZSTD_freeCCtx(context)
    return room.raw[:out.at]


def shapes(draw, size):
    """Data that leads a compressor to each of its encodings."""
    def repeated(make):
        data = bytearray()
        while len(data) < size:
            data += make()
        return bytes(data[:size])

    def skewed(symbols):
        return bytes(draw.choices(symbols, [1 / (1 + rank) for rank in range(len(symbols))], k=size))

    words = [draw.randbytes(draw.randint(3, 12)) for _ in range(draw.choice([4, 40, 400]))]
    program = Path(shutil.which("sh")).read_bytes()
    start = draw.randrange(len(program) // 2)
    return {
        "noise": lambda: draw.randbytes(size),
        "one byte": lambda: draw.randbytes(1) * size,
        "few symbols": lambda: skewed(range(draw.randint(2, 16))),
        "many symbols": lambda: skewed(range(256)),
        "words": lambda: repeated(lambda: draw.choice(words)),
        "words between equal bytes": lambda: repeated(lambda: draw.choice(words) + b"x"),
        "records": lambda: repeated(lambda: words[0] + words[1] + draw.randbytes(1)),
        "short matches": lambda: repeated(lambda: draw.choice(words)[:3]),
        "runs": lambda: repeated(lambda: draw.randbytes(1) * draw.choice([1, 5, 70, 3000, 70000])),
        "long literals": lambda: repeated(lambda: draw.randbytes(draw.choice([20, 300, 9000, 70000])) + words[0] * 9),
        "machine code": lambda: repeated(lambda: program[start:]),
    }


def code(path):
    return run(TOOL, "code", path).stdout.splitlines()


class Zstd(unittest.TestCase):
    def check(self, frame, data, rooms):
        path = self.directory / "frame"
        path.write_bytes(frame)
        for room in rooms:
            got = subprocess.run([TOOL, "zstd", path, str(room)], capture_output=True, check=True).stdout
            self.assertTrue(got == data[:room], f"with room for {room}, {len(got)} bytes came out, wrong or too few")

    def setUp(self):
        self.directory = scratch()

    def test_libzstd_at_every_level(self):
        for seed in range(int(os.environ.get("FRAMES", 1000))):
            draw = random.Random(seed)
            size = draw.randint(1, draw.choice([60, 300, 2000, 9000, 40000, 300000]))
            shape, make = draw.choice(list(shapes(draw, size).items()))
            data = make()
            cuts = [0, *sorted(draw.randint(0, size) for _ in range(draw.choice([0, 0, 1, 5, 25]))), size]
            settings = {LEVEL: draw.randint(-5, 22), CONTENT_SIZE: draw.randint(0, 1), CHECKSUM: draw.randint(0, 1),
                        LONG_RANGE: int(draw.random() < .2), WINDOW_LOG: draw.choice([0, 0, 15, 27])}
            with self.subTest(seed=seed, shape=shape, size=size, settings=settings):
                frame = compress([data[a:b] for a, b in zip(cuts, cuts[1:])], settings)
                self.check(frame, data, [size + 1, draw.randint(1, min(size, 5000))])

    @unittest.skipUnless(shutil.which("zstd"), "zstd is not installed")
    def test_the_zstd_command(self):
        for shape, make in shapes(random.Random(0), 200000).items():
            data = make()
            for flags in "--fast=3", "-3", "-19", "-3 --long=27", "-3 --target-compressed-block-size=1400":
                with self.subTest(shape=shape, flags=flags):
                    frame = subprocess.run(["zstd", "-qc", *flags.split()], input=data, capture_output=True, check=True).stdout
                    self.check(frame, data, [4105])


@unittest.skipUnless(shutil.which("clang-22") and shutil.which("ld.lld-22"), "clang-22 and lld-22 are not installed")
class Clang(unittest.TestCase):
    TARGETS = ["gfx1030", "gfx11-generic", "gfx90a:sramecc+:xnack-"]  # in clang's order

    def setUp(self):
        self.directory = scratch()
        (self.directory / "kernel.hip").write_text(KERNEL)

    def compile(self, output, targets, *flags, env=None):
        run("clang-22", "-x", "hip", "-O1", "-fPIC", "-nogpulib", "-nogpuinc", "-no-hip-rt", f"-DNAME={Path(output).stem}",
            *(f"--offload-arch={target}" for target in targets), *flags, "kernel.hip", "-o", output, cwd=self.directory, env=env)
        return self.directory / output

    def link(self, output, *arguments):
        run("cc", *arguments, "-Wl,--unresolved-symbols=ignore-all", "-o", self.directory / output)
        return self.directory / output

    def test_each_form(self):
        for driver in "--no-offload-new-driver", "--offload-new-driver":
            for form, flags in ("plain", []), ("plain", ["-fgpu-rdc"]), ("ccob3", ["--offload-compress"]), ("ccob2", ["--offload-compress"]), (
                    "ccob3", ["--offload-compress", "--offload-compression-level=19"]), ("ccob3", ["--offload-compress", "-fgpu-rdc"]):
                with self.subTest(driver=driver, form=form, flags=flags):
                    env = {"COMPRESSED_BUNDLE_FORMAT_VERSION": "2"} if form == "ccob2" else {}
                    [line] = code(self.compile("k.so", self.TARGETS, "-shared", driver, *flags, env=env))
                    head, objects = line.split(": ")
                    targets, versions = zip(*(each.split("/") for each in objects.split()))
                    self.assertEqual((head, sorted(targets)), (f"1 x {form}", self.TARGETS))
                    self.assertEqual(versions[0], "6")
                    self.assertLessEqual(set(versions), {"6"} if form == "plain" else {"6", "0"})

    def test_objects_for_different_targets_in_one_file(self):
        for driver in "--no-offload-new-driver", "--offload-new-driver":
            objects = [self.compile("a.o", ["gfx1030"], "-c", driver, "-mcode-object-version=4"),
                       self.compile("b.o", ["gfx1100"], "-c", driver, "-mcode-object-version=5", "--offload-compress"),
                       self.compile("c.o", ["gfx1030"], "-c", driver, "-mcode-object-version=4"),
                       self.compile("d.o", ["gfx1030"], "-c", driver)]
            for kind in "-shared", "-pie", "-no-pie":
                with self.subTest(driver=driver, kind=kind):
                    path = self.link("all", kind, "-s", *objects)
                    self.assertEqual(code(path), ["2 x plain: gfx1030/4", "1 x ccob3: gfx1100/5", "1 x plain: gfx1030/6"])

    def test_code_that_was_taken_out_is_unknown(self):
        path = self.compile("k.so", ["gfx1030"], "-shared")
        for flag, expected in (("--only-keep-debug", "1 x plain: unreadable"), ("--remove-section=.hip_fatbin", "1 x plain: unreadable"),
                               ("--strip-sections", "error truncated")):
            with self.subTest(flag):
                run("llvm-objcopy-22", flag, path, self.directory / "less")
                self.assertEqual(code(self.directory / "less"), [expected])


class Limits(unittest.TestCase):
    def test_bundles_past_the_limit_are_unknown(self):
        directory, name = scratch(), b"hipv4-amdgcn-amd-amdhsa--gfx900"
        bundle = (b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 128, 16, len(name)) + name).ljust(128, b"\0") + b"\x7fELF\2\1\1\x40\3"
        (directory / "code").write_bytes(bundle.ljust(4096, b"\0") * (16384 + 2))
        run("cc", "-shared", "-nostdlib", "-xassembler", "-", "-o", "many.so", cwd=directory, input='.section .hip_fatbin,"a"\n.incbin "code"\n')
        self.assertEqual(code(directory / "many.so"), ["16384 x plain: gfx900/5", "1 x plain: unreadable"])


class Elf(unittest.TestCase):
    def facts(self, path):
        return dict(re.findall(r"(\w+)=(\S*)", run(TOOL, "elf", path).stdout))

    def test_each_kind_of_file_that_a_linker_makes(self):
        path = scratch() / "out"
        for flags, program, library in ("-shared", 0, 1), ("-pie", 1, 1), ("-no-pie", 1, 0), ("-static", 1, 0), ("-static-pie", 1, 1):
            for stack in "execstack", "noexecstack":
                with self.subTest(flags=flags, stack=stack):
                    run("cc", "-fPIC", flags, "-z", stack, "-xc", "-", "-o", path, input="int main(void) { return 0; }")
                    facts = self.facts(path)
                    self.assertEqual([int(facts[key]) for key in ("program", "library", "exec_stack", "glibc")],
                                     [program, library, stack == "execstack", 0])
                    self.assertEqual(facts["needed"], ",".join(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", path).stdout)))
                    self.assertEqual(code(path), [])

    def test_glibc_as_readelf_lists_it(self):
        for compiler in filter(shutil.which, ["cc", "i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc"]):
            with self.subTest(compiler):
                libc, libm = (run(compiler, f"-print-file-name={name}").stdout.strip() for name in ("libc.so.6", "libm.so.6"))
                defined = re.findall(r"Index: .* Name: GLIBC_2\.(\d+)", run("readelf", "-V", libc).stdout)
                self.assertEqual([self.facts(libc)[key] for key in ("glibc", "program")], [str(max(map(int, defined))), "0"])
                self.assertEqual(self.facts(libm)["glibc"], "0")
