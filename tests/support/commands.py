"""Runs the command line in this process, and a small table for it."""

from click.testing import CliRunner

from gingham._cli import main
from gingham._cli.ownership import MANIFEST

TABLE = "gene,s1,s2,s3\n=SUM(1),5,6,0\n-x,-5,-7,0\ng3,0,0,9\n"
FIT = ["--transpose", "--normalize", "none", "--threshold", "1"]


def run(*arguments):
    return CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != MANIFEST}
