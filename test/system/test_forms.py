"""Real systemd and Podman read the forms of --env back to the exact values."""
import json
import os
import re
import unittest

from support import gpuinfo, new_root, podman_in, report, run, scratch

VALUES = ["/a b", "/100%/%n%%", "/$HOME/$$/${X}", "/it's/\"so\"", "/back\\slash\\n\\", "/ #x; ", "/tab\there", "/été"]
UNPRIVILEGED = {"user": 65534} if os.getuid() == 0 else {}  # systemd --test refuses root


class Forms(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """An install that the loader does not know, so that the user's path is part of an export."""
        cls.root = new_root("raphael,rx6700xt", "amd-6.4.0")
        (cls.root / "opt/rocm-6.4.0").rename(cls.root / "rocm")

    def cases(self, form, values):
        for value in values:
            env = {"ROCM_PATH": "/rocm", "LD_LIBRARY_PATH": value}
            wanted = {row["name"]: row["value"] for row in report(self.root, "--env", env=env)["exports"]}
            self.assertEqual(wanted["LD_LIBRARY_PATH"], f"{value}:/rocm/lib")
            yield gpuinfo(self.root, f"--env={form}", env=env).stdout, wanted

    def test_systemd(self):
        for text, wanted in self.cases("systemd", [*VALUES, "/two\nlines"]):
            units = scratch()
            (units / "a.service").write_text("[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/true\n")
            (units / "a.service.d").mkdir()
            (units / "a.service.d/gpuinfo.conf").write_text(text)
            env = {"SYSTEMD_UNIT_PATH": f"{units}:"}
            run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", "a.service", env=env)
            dump = run("systemd", "--test", "--system", "--unit=a.service", "--no-pager", env=env, **UNPRIVILEGED).stdout
            unit = re.search(r"-> Unit a\.service:.*?(?=-> Unit |\Z)", dump, re.S)[0]
            self.assertEqual(dict(re.findall(r"\t\tEnvironment: (\w+)=(.*?)\n(?=\t)", unit, re.S)),
                             {name: value for name, value in wanted.items() if name not in ("GPUINFO_BACKEND", "GPUINFO_COUNT")})

    def test_podman(self):
        store = scratch()
        for text, wanted in self.cases("plain", VALUES):
            (store / "env").write_text(text)
            made = run(*podman_in(store), "create", "--network", "none", "--env-file", store / "env", "--rootfs", scratch(), "true")
            config = json.loads(run(*podman_in(store), "inspect", made.stdout.strip()).stdout)[0]["Config"]
            self.assertLessEqual(wanted.items(), dict(each.split("=", 1) for each in config["Env"]).items())
