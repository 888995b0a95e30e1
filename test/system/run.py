#!/usr/bin/env python3
"""Runs the checks that need more than a shell: real captures, real packages, real consumers. Arguments choose modules."""
import sys
import unittest
from pathlib import Path


class Result(unittest.TextTestResult):
    """Counts passes. They cannot be derived, since one test may fail or skip in many subtests."""
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


here = Path(__file__).resolve().parent
names = [f"test_{name}" for name in sys.argv[1:]] or sorted(path.stem for path in here.glob("test_*.py"))
result = unittest.TextTestRunner(resultclass=Result).run(unittest.defaultTestLoader.loadTestsFromNames(names))
failed = len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses)
skipped = result.skipped + [(test, "it is expected to fail") for test, _ in result.expectedFailures]
for test, reason in skipped:
    print(f"skipped: {test.id()}: {reason}")
print(f"{result.passed} passed, {failed} failed, {len(skipped)} skipped")
sys.exit(bool(failed) or not (result.passed or skipped))
