#!/usr/bin/env python3
"""Holds `gpuinfo --for` against AMD's real HIP runtime, over a mock of the kernel driver.

Each case draws a made-up machine, an override, a mask, an XNACK mode, and a library with one to three bundles: their targets,
code object versions and containers. The library needs HIP and no BLAS. Code must load on every `ready` GPU, and after --env on
every usable one; and it must not load on an `unsupported` one, even alone or with a sound override.
Cases that files cannot settle are counted apart, and a wrong verdict does not fail them.
To repeat one case: programs.py RELEASE 1 --first SEED
"""
import collections
import random

import judge
from judge import CARDS, HIP, MASKS, OVERRIDE, ROCR, SOUND, Worker

TARGETS = sorted({judge.gfx_name(card.target) for card in CARDS})
# The generic targets, and how the names start that they might serve. Which they do serve is for the runtime to say.
GENERIC = {"gfx9-generic": "gfx90", "gfx9-4-generic": ("gfx94", "gfx95"), "gfx10-1-generic": "gfx101", "gfx10-3-generic": "gfx103",
           "gfx11-generic": "gfx11", "gfx12-generic": "gfx12"}
WITH_FEATURES = ["gfx906:xnack-", "gfx906:sramecc+:xnack-", "gfx90a:xnack-", "gfx90a:xnack+", "gfx90a:sramecc-", "gfx942:sramecc+",
                 "gfx942:xnack+", "gfx1010:xnack-"]
OBJECTS = [(target, 5) for target in TARGETS + WITH_FEATURES] + [("gfx1030", 4), ("gfx906", 4)] + [
    (target, 6) for target in TARGETS + list(GENERIC) + ["gfx9-generic:xnack-", "gfx9-4-generic:xnack+", "gfx9-4-generic:sramecc+"]]
Bundle = collections.namedtuple("Bundle", "objects kind container method")


def might_suit(objects, targets):
    near = set(targets) | {SOUND.get(target) for target in targets}
    near |= {generic for generic, start in GENERIC.items() if any(target.startswith(start) for target in targets)}
    return [code for code in objects if code[0].split(":")[0] in near]


def draw_objects(rng, targets):
    """As with the compiler, the names are sorted, and a processor has two only if a feature tells them apart."""
    fitting = might_suit(OBJECTS, targets)
    drawn = {code[0].split(":")[0]: [code] for code in rng.sample(fitting, rng.randint(1, min(len(fitting), 5))) + rng.sample(OBJECTS, 2)}
    if "gfx90a" in drawn and rng.random() < 0.2:
        drawn["gfx90a"] = [("gfx90a:xnack+", 5), ("gfx90a:xnack-", 5)]
    return sorted(code for codes in drawn.values() for code in codes)


def draw_bundles(rng, targets):
    def draw():
        return Bundle(draw_objects(rng, targets), rng.choice(["hipv4", "hipv4", "hip"]), rng.choice([0, 0, 0, 2, 2, 3]), rng.choice(["zstd"] * 9 + ["zlib"]))

    first = draw()
    return [first] + [rng.choice([first, draw()]) for _ in range(rng.choice([0, 0, 1, judge.MAX_BUNDLES - 1]))]


def draw_environment(rng, targets):
    env = {}
    if rng.random() < 0.2:
        target = rng.choice(targets)
        env[OVERRIDE] = judge.override_for(SOUND.get(target, target))
    if rng.random() < 0.2:
        env[rng.choice([HIP, ROCR])] = ",".join(map(str, rng.sample(range(len(targets)), rng.randint(1, len(targets)))))
    if rng.random() < 0.25:
        env["HSA_XNACK"] = rng.choice("011")
    return env


class Case(judge.Case):
    def __init__(self, seed):
        rng = random.Random(seed)
        root = Worker.root(f"rocm {Worker.release}; echo 'dir /opt/program'")
        self.cards, self.sramecc = [rng.choice(CARDS) for _ in range(rng.choice([1, 1, 2, 2, 3]))], rng.random() < 0.5
        judge.write_machine(root, self.cards, self.sramecc)
        self.targets = [judge.gfx_name(card.target) for card in self.cards]
        self.env, self.bundles = draw_environment(rng, self.targets), draw_bundles(rng, self.targets)
        self.xnack = rng.random() < (0.8 if self.env.get("HSA_XNACK") == "1" else 0.2)  # whether the driver has it on
        super().__init__(root, root / "opt/program/lib.so", dict(KFD_MOCK_XNACK="1") if self.xnack else {}, "--for /opt/program/lib.so")
        judge.link_library(self.library, [judge.bundle(*bundle) for bundle in self.bundles])

    def __str__(self):
        return f"{' '.join(card.name for card in self.cards)} sramecc={self.sramecc} {self.driver | self.env} {self.bundles}"

    def unsettled(self):
        """Why files cannot settle this case, if so. gpuinfo assumes that XNACK is off unless HSA_XNACK asks for it, and then on."""
        if any(bundle.container and bundle.method == "zlib" for bundle in self.bundles):
            return "unreadable code"
        surprise = self.xnack != (self.env.get("HSA_XNACK") == "1") and self.env.get("HSA_XNACK") != "0"
        if surprise and any("xnack" in target for bundle in self.bundles for target, _ in might_suit(bundle.objects, self.targets)):
            return "the driver's XNACK mode"
        return None

    def alone(self, node, gfx, target):
        """Which bundles load when a mask leaves only that GPU, and it runs as that target."""
        env = {name: value for name, value in self.env.items() if name == "HSA_XNACK"}
        if target != gfx:
            env[OVERRIDE] = judge.override_for(target)
        for index in reversed(range(node)):  # a GPU that the runtime skips has no index
            for device in self.hip(env | {ROCR: str(index)}) or []:
                if device.node == node:
                    return device.loads
        return [False]

    def could_load(self, node, gfx):
        return any(any(self.alone(node, gfx, target)) for target in (gfx, SOUND.get(gfx)) if target)

    def check_loads(self, gpus, nodes, env):
        """Every bundle must load on each of these GPUs, or at least one if some have no code for it."""
        real = self.hip(env) or []
        listed = {device.node: device for device in real}
        for node in nodes:
            device, context = listed.get(node), f"{gpus[node]['status']} node {node}: HIP lists {real} in {env}"
            assert device and any(device.loads), f"no code loads on {context}"
            assert all(device.loads) or not all(self.alone(node, gpus[node]["gfx"], device.target)), f"another GPU takes code from {context}"

    def check_verdicts(self, gpus, after):
        usable = judge.with_status(gpus, "ready", "needs-env")
        self.check_loads(gpus, judge.with_status(gpus, "ready"), self.env)
        self.check_loads(gpus, usable, after)
        listed = self.hip(self.env) or []
        # An override on a gfx8 card crashes HIP as a rule. Where it does not, what loads changes from release to release.
        by_luck = any(gpus[device.node]["gfx"] == "gfx803" != device.target for device in listed)
        for device in listed:
            gpu = gpus[device.node]
            if not by_luck and all(device.loads) and judge.is_sound(gpu, device.target):
                assert gpu["status"] in ("ready", "left-out"), f"all code loads on node {device.node}, which is {gpu['status']}"
        refused = judge.with_status(gpus, "unsupported") if usable or any(name in self.env for name in MASKS) else gpus
        for node in refused:
            assert not self.could_load(node, gpus[node]["gfx"]), f"code would load on node {node}, which is {gpus[node]['status']}"

    def run(self):
        gpus, after = self.report(self.env), self.evaluate(self.env)
        assert after is not None, "--env failed"
        usable = judge.with_status(gpus, "ready", "needs-env")
        assert after["GPUINFO_COUNT"] == str(len(usable)), f"{after} counts {usable} wrongly"
        assert self.evaluate(after) == after, f"a second eval changed {after} to {self.evaluate(after)}"
        for env in self.env, after:
            if self.hip(env) is not None:
                judge.check_prediction(self.report(env), env, self.hip(env))
        why = self.unsettled()
        try:
            self.check_verdicts(gpus, after)
        except AssertionError:
            if not why:
                raise
            return [f"unsettled by {why} and wrong"]
        return [f"unsettled by {why} but right" if why else "exported" if usable else "none usable"]


if __name__ == "__main__":
    judge.main(__doc__, Case, OBJECTS)
