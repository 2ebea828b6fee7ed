import subprocess
import sys

from tests.support.paths import ROOT


def run_module(name, *words):
    """Runs a module of this package as a program, in a process of its own."""
    command = [sys.executable, "-m", f"tests.support.{name}", *words]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
