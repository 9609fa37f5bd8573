#!/usr/bin/env python3
"""Finds C++ that compiles for a GPU without a warning, and then crashes there, fails unseen or crawls."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])*'""", re.DOTALL)
LAMBDA = re.compile(r"\bKOKKOS_(CLASS_)?LAMBDA\b")
BY_SIDE = re.compile(r"\bKOKKOS_IF_ON_(HOST|DEVICE)\b|^[ \t]*#[ \t]*if", re.MULTILINE)
LAUNCH = re.compile(r"\bKokkos::parallel_(for|scan|reduce)\((?!\s*Kokkos::(TeamThread|TeamVector|ThreadVector)Range)")
ATOMIC = re.compile(r"\bKokkos::atomic_\w+")


def end_of_body(code: str, start: int) -> int:
    depth = 0
    for brace in re.compile("[{}]").finditer(code, start):
        depth += 1 if brace.group() == "{" else -1
        if depth == 0:
            return brace.end()
    return len(code)


def findings(path: Path, code: str) -> Iterator[tuple[int, str]]:
    for start in LAMBDA.finditer(code):
        if path.suffix == ".hpp":
            yield start.start(), "nvcc gives a header's lambda a null call in all files but one: write a functor"
        for choice in BY_SIDE.finditer(code, start.end(), end_of_body(code, start.end())):
            yield choice.start(), "the host and the GPU may capture different things: choose outside the lambda"
    if not path.match("core/launch.hpp"):
        for launch in LAUNCH.finditer(code):
            yield launch.start(), "Kokkos does not check that a kernel started: use core/launch.hpp"
    if not path.match("core/atomics.hpp"):
        for atomic in ATOMIC.finditer(code):
            yield atomic.start(), "some of Kokkos's atomics spin on a GPU: use core/atomics.hpp"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    count = 0
    for path in parser.parse_args().files:
        code = COMMENT_OR_LITERAL.sub(lambda found: "\n" * found.group().count("\n"), path.read_text())
        for place, message in findings(path, code):
            line = code.count("\n", 0, place) + 1
            print(f"{path}:{line}: {message}")
            count += 1
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main())
