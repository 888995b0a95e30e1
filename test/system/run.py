#!/usr/bin/env python3
"""Runs the checks that need more than a shell: real captures, real packages, real consumers. Arguments choose modules."""
import sys
import unittest
from pathlib import Path

here = Path(__file__).resolve().parent
names = [f"test_{name}" for name in sys.argv[1:]] or sorted(path.stem for path in here.glob("test_*.py"))
result = unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromNames(names))
failed = len(result.failures) + len(result.errors)
print(f"{max(result.testsRun - failed - len(result.skipped), 0)} passed, {failed} failed")
sys.exit(bool(failed))
