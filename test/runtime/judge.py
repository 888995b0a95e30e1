"""What the drivers in this directory share: made-up machines that the real runtime accepts, libraries with GPU code, and the run."""
import argparse
import collections
import hashlib
import json
import multiprocessing
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROCR, HIP, CUDA = "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"
MASKS = (ROCR, HIP, CUDA)
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
Card = collections.namedtuple("Card", "name target device revision cus mhz memory bus mclk has_serial carve_out")
CARDS = [Card(*line.split()) for line in (HERE / "../machines/cards.txt").read_text().splitlines() if line[0] != "#"]
# The overrides that the manual calls sound.
SOUND = {"gfx902": "gfx900", "gfx90c": "gfx900", "gfx1012": "gfx1010", "gfx1031": "gfx1030", "gfx1032": "gfx1030",
         "gfx1035": "gfx1030", "gfx1036": "gfx1030", "gfx1101": "gfx1100", "gfx1103": "gfx1102", "gfx1152": "gfx1150",
         "gfx1153": "gfx1150", "gfx1200": "gfx1201", "gfx1201": "gfx1200"}
TOPOLOGY = "sys/class/kfd/kfd/topology"
# What HIP lists. `loads` has a truth value for each bundle of the library.
Device = collections.namedtuple("Device", "node target loads")


def gfx_name(version):
    """gfx90a for 90010."""
    return f"gfx{int(version) // 10000}{int(version) // 100 % 100:x}{int(version) % 100:x}"


def override_for(target):
    """9.0.10 for gfx90a."""
    return f"{target[3:-2]}.{int(target[-2], 16)}.{int(target[-1], 16)}"


# ---- Machines ----

def write(path, **values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key} {value}\n" for key, value in values.items()))


def write_node(nodes, number, gpu_id, memory, link_to, **properties):
    node = nodes / str(number)
    common = dict(cpu_cores_count=0, simd_count=0, mem_banks_count=1, caches_count=2 * bool(gpu_id), io_links_count=int(bool(gpu_id)),
                  p2p_links_count=0, cpu_core_id_base=0, simd_id_base=0, max_engine_clk_ccompute=4000)
    write(node / "properties", **common | properties)
    write(node / "mem_banks/0/properties", heap_type=int(bool(gpu_id)), size_in_bytes=memory, flags=0, width=64, mem_clk_max=1000)
    (node / "gpu_id").write_text(f"{gpu_id}\n")
    (node / "name").write_text("\n")
    if gpu_id:
        write(node / "io_links/0/properties", type=2, node_from=number, node_to=link_to, weight=20, flags=1)
        for i in range(2):
            write(node / f"caches/{i}/properties", processor_id_low=properties["simd_id_base"] + i, level=1, size=16, type=9, sibling_map=1)


def write_host(root, sockets):
    """A machine with no GPU yet, and no /dev/kfd."""
    for name in "sys", "dev", "intact":
        shutil.rmtree(root / name, ignore_errors=True)
    write(root / TOPOLOGY / "system_properties", platform_oem=0, platform_id=0, platform_rev=0)
    (root / TOPOLOGY / "generation_id").write_text("1\n")
    for name in "dev/dri", "sys/bus/pci/devices":
        (root / name).mkdir(parents=True)
    for number in range(sockets):
        write_node(root / TOPOLOGY / "nodes", number, 0, 64 << 30, 0, cpu_cores_count=16)


def write_gpu(root, sockets, i, card, serial=0, sramecc=False):
    """The ith GPU's node, whose gpu_id is 1000 more than its number, and whose render minor is 128 + i."""
    number, rdna, cus = sockets + i, int(card.target) >= 100000 and card.device != "740f", int(card.cus)
    write_node(root / TOPOLOGY / "nodes", number, 1000 + number, card.memory, i % sockets, simd_count=cus * (2 if rdna else 4),
               simd_id_base=2147487744 + 4096 * i, max_waves_per_simd=16 if rdna else 8, lds_size_in_kb=64, gds_size_in_kb=0,
               num_gws=64, wave_front_size=32 if rdna else 64, array_count=2, simd_arrays_per_engine=1,
               cu_per_simd_array=(cus + 1) // 2, simd_per_cu=2 if rdna else 4, max_slots_scratch_cu=32,
               gfx_target_version=card.target, vendor_id=0x1002, device_id=int(card.device, 16), location_id=(3 + i) << 8, domain=0,
               drm_render_minor=128 + i, hive_id=0, num_sdma_engines=2, num_sdma_queues_per_engine=6, num_cp_queues=8,
               max_engine_clk_fcompute=card.mhz, fw_version=100, capability=4736 if card.target == "80003" else 671326848 | sramecc << 26,
               unique_id=serial, num_xcc=1)


def write_machine(root, cards, sramecc=False):
    """A healthy machine, whose GPUs are nodes 1 and up."""
    write_host(root, 1)
    (root / "dev/kfd").touch()
    for i, card in enumerate(cards):
        write_gpu(root, 1, i, card, sramecc=sramecc)
        (root / f"dev/dri/renderD{128 + i}").touch()


# ---- GPU code ----

MAX_BUNDLES = 3


def compile_code(tools, objects):
    """Compiles kernel.hip for each (target, code object version), and its host side once for each bundle of a library."""
    def hipcc(output, *options):
        subprocess.run(["clang-22", "-x", "hip", "-O1", "-nogpulib", "-nogpuinc", *options, "-o", tools / output, HERE / "kernel.hip"], check=True)

    for target, version in objects:
        hipcc(f"{target}-v{version}", "--offload-device-only", "--no-gpu-bundle-output", f"--offload-arch={target}", f"-mcode-object-version={version}")
    for i in range(MAX_BUNDLES):
        hipcc(f"host-{i}.o", "--offload-host-only", "-c", "-fPIC", f"-cuid={i}")


def bundle(objects, kind="hipv4", container=0, method="zstd"):
    """A bundle of compiled (target, version): plain, or in that version of the compressed container."""
    parts = [("host-x86_64-unknown-linux-gnu-", b"")]
    parts += [(f"{kind}-amdgcn-amd-amdhsa--{target}", (Worker.tools / f"{target}-v{version}").read_bytes()) for target, version in objects]
    table, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(parts)), b""
    for name, code in parts:
        body += bytes(-len(body) % 4096)
        table += struct.pack("<QQQ", 4096 + len(body), len(code), len(name)) + name.encode()
        body += code
    plain = table.ljust(4096, b"\0") + body
    if not container:
        return plain
    packed = zlib.compress(plain) if method == "zlib" else subprocess.check_output(["zstd", "-qc", f"--stream-size={len(plain)}"], input=plain)
    sizes = struct.pack("<II", 24 + len(packed), len(plain)) if container == 2 else struct.pack("<QQ", 32 + len(packed), len(plain))
    return b"CCOB" + struct.pack("<HH", container, method == "zstd") + sizes + hashlib.md5(plain).digest()[:8] + packed


def link_library(path, bundles):
    """Links the compiler's own host code with these bundles, against the release's HIP."""
    source, hosts = '.section .note.GNU-stack\n.section .hip_fatbin,"a"\n', [Worker.tools / f"host-{i}.o" for i in range(len(bundles))]
    for host, data in zip(hosts, bundles):
        symbol = re.search(rb"__hip_fatbin_[0-9a-f]+", host.read_bytes())[0].decode()
        part = path.with_name(symbol)
        part.write_bytes(data)
        source += f'.balign 4096\n.globl {symbol}\n.hidden {symbol}\n{symbol}: .incbin "{part}"\n'
    subprocess.run(["cc", "-shared", "-o", path, *hosts, "-Wl,--no-as-needed", Worker.tools / "hip-soname.so", "-x", "assembler", "-"],
                   input=source, text=True, check=True)


# ---- Cases ----

class Worker:
    """The state of one process that runs cases."""

    @classmethod
    def start(cls, tools, release):
        if os.getuid() == 0:  # root may open anything
            os.setgroups([])
            os.setgid(65534)
            os.setuid(65534)
        cls.tools, cls.release, cls.roots = tools, release, {}

    @classmethod
    def root(cls, parts):
        """A directory of this process's own, with what those commands of parts.sh make."""
        if parts not in cls.roots:
            root = cls.roots[parts] = Path(tempfile.mkdtemp(dir=cls.tools / "roots"))
            subprocess.run(["/bin/sh", "-ec", f'. ./parts.sh; capture_of "$1" | ./unpack - {root}', "-", parts], cwd=cls.tools, check=True)
        return cls.roots[parts]


class Case:
    """Asks gpuinfo and the real HIP about one machine. A driver's cases are drawn from a seed, and add run(), which asserts and
    returns words to count."""

    def __init__(self, root, library, driver, options=""):
        self.root, self.library, self.options, self.answers = root, library, options, {}
        self.driver = driver  # the variables that steer the mock and cgroup.c

    def probe(self, env, *library):
        done = subprocess.run([Worker.tools / "hip", *library], env=self.driver | env | dict(KFD_MOCK_ROOT=str(self.root)),
                              capture_output=True, text=True, timeout=120, check=False)
        if done.returncode in (2, 126, 127):
            raise RuntimeError(f"the probe did not start: {done.stderr}")
        rows = (line.split(" ") for line in done.stdout.splitlines())
        return None if done.returncode else [Device(int(gpu_id) - 1000, name.split(":")[0], [mark == "+" for mark in marks or "-"])
                                             for gpu_id, name, marks in rows]

    def hip(self, env):
        """The devices that the real runtime lists, or None if it crashes. If only the library crashes it, nothing loads."""
        env = {name: value for name, value in env.items() if not name.startswith("GPUINFO_")}
        key = frozenset(env.items())
        if key not in self.answers:
            devices = self.probe(env, self.library)
            self.answers[key] = self.probe(env) if devices is None else devices
        return self.answers[key]

    def shell(self, script, env):
        prelude = f'gpuinfo() {{ LD_PRELOAD={Worker.tools}/cgroup.so {Worker.tools}/gpuinfo --root {self.root} {self.options} "$@"; }};'
        return subprocess.run(["/bin/sh", "-c", prelude + script], env=env | self.driver, capture_output=True, text=True, check=False)

    def report(self, env, selector=""):
        done = self.shell(f"gpuinfo --json {selector}", env)
        assert done.stdout, f"--json exits {done.returncode}: {done.stderr.strip()}"
        return {gpu["node"]: gpu for gpu in json.loads(done.stdout)["gpus"]}

    def evaluate(self, env, selector=""):
        """The environment after --env, or None if that fails."""
        done = self.shell(f"eval $(gpuinfo --env {selector}) && /usr/bin/env -0", env)
        pairs = [item.split("=", 1) for item in done.stdout.split("\0") if item]
        return None if done.returncode else {k: v for k, v in pairs if k in MASKS or k.startswith(("HSA_", "GPUINFO_", "LD_"))}


def with_status(gpus, *statuses):
    return {node for node, gpu in gpus.items() if gpu["status"] in statuses}


def is_sound(gpu, target):
    return target in (gpu["gfx"], SOUND.get(gpu["gfx"]))


def check_prediction(gpus, env, real):
    listed = sorted((gpu["hip_index"], node, gpu["gfx_effective"]) for node, gpu in gpus.items() if gpu["hip_index"] is not None)
    assert listed == [(i, device.node, device.target) for i, device in enumerate(real)], f"in {env}, predicted {listed}, but HIP lists {real}"


# ---- The run ----

def finish(passed, failed, skipped=0):
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    sys.exit(bool(failed))


def fetch(script, *arguments):
    """Runs setup.sh or debian-root.sh. If Debian has moved on, the whole run is one skip."""
    status = subprocess.run(["sh", HERE / script, *arguments], check=False).returncode
    if status:
        finish(0, int(status != 77), int(status == 77))


def run_case(job):
    kind, seed = job
    case = kind(seed)
    try:
        return case.run()
    except (AssertionError, subprocess.TimeoutExpired) as error:
        print(f"FAIL seed {seed}: {case}: {error}", flush=True)
        return ["failed"]


def main(description, kind, objects):
    """Runs seeded cases of a subclass of Case, which may use those code objects."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("release")
    parser.add_argument("cases", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as temporary:
        tools = Path(temporary)
        fetch("setup.sh", args.release, tools)
        compile_code(tools, objects)
        for source in Path(os.environ["TOOLS"]) / "unpack", HERE / "../machines/parts.sh":
            shutil.copy(source, tools)
        shutil.copy(os.environ["GPUINFO"], tools / "gpuinfo")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", tools / "cgroup.so", HERE / "cgroup.c", "-ldl"], check=True)
        subprocess.run(["cc", "-shared", "-o", tools / "hip-soname.so", f"-Wl,-soname,libamdhip64.so.{args.release[0]}", "-x", "c", os.devnull], check=True)
        subprocess.run(["chmod", "-R", "a+rX", tools], check=True)
        (tools / "roots").mkdir()
        (tools / "roots").chmod(0o1777)
        with multiprocessing.Pool(args.jobs, Worker.start, (tools, args.release)) as pool:
            outcomes = pool.imap_unordered(run_case, [(kind, args.first + i) for i in range(args.cases)])
            counts = collections.Counter(word for outcome in outcomes for word in outcome)
    print(f"HIP {args.release}: " + ", ".join(f"{count} {word}" for word, count in sorted(counts.items())))
    idle = args.cases >= 20 and not counts["exported"]
    if idle:
        print("FAIL: no case ended with a usable GPU")
    finish(args.cases - counts["failed"], counts["failed"] + idle)
