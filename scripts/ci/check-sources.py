#!/usr/bin/env python3
"""Runs clang-tidy, nvcc or the HIP syntax check on the files of a CPU build. A file that passed is checked again only
when something changes: the file, a header of the project that it includes, its flags or the tool."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include ["<](.+)[">]', re.MULTILINE)
PRECOMPILED_HEADER = re.compile(r' -Winvalid-pch -include ("[^"]+"|\S+)')
RESOURCES = re.compile(
    r"Compiling entry function '(\S+)'.*?(\d+) bytes stack frame, (\d+) bytes spill stores, "
    r"(\d+) bytes spill loads.*?Used (\d+) registers",
    re.DOTALL,
)


@dataclass
class Source:
    path: Path
    flags: list[str]

    def preprocessor_flags(self) -> list[str]:
        """Without Kokkos's own headers, for which the GPU checks have a copy."""
        kept = [flag for flag in self.flags if flag.startswith(("-I", "-D"))]
        for flag, value in zip(self.flags, self.flags[1:]):
            if flag == "-isystem" and not (Path(value) / "Kokkos_Core.hpp").exists():
                kept += [flag, value]
        return kept

    def text_with_headers(self) -> str:
        folders = [ROOT / "lib", ROOT / "lib/api/include", ROOT / "tests", self.path.parent]
        files = [self.path]
        for file in files:
            found = [folder / name for name in INCLUDE.findall(file.read_text()) for folder in folders]
            files += [header for header in found if header.is_file() and header not in files]
        return "".join(file.read_text() for file in files)


def sources_of(build: Path) -> list[Source]:
    sources: dict[str, Source] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        # Each file is checked alone and without the precompiled header, so it must include all that it uses.
        words = shlex.split(PRECOMPILED_HEADER.sub("", entry["command"]))
        file = Path(entry["file"])
        is_batch = file.parent.name == "Unity"
        for path in map(Path, INCLUDE.findall(file.read_text())) if is_batch else [file]:
            if not path.is_relative_to(build.resolve()):  # CMake wrote those.
                sources.setdefault(str(path), Source(path, words[1 : words.index("-o")]))
    return list(sources.values())


def command_for(check: str, source: Source, headers: Path) -> list[str]:
    # Clang 19 finds a deprecated call in GCC 12's own std::stable_sort.
    for_clang = ["-isystem", str(headers / "openmp"), "-Wno-deprecated-declarations"]
    if check == "tidy":
        return ["clang-tidy-22", "--quiet", str(source.path), "--", *source.flags, *for_clang]
    flags = ["-std=c++20", "-isystem", str(headers / check), *source.preprocessor_flags()]
    if check == "cuda":
        nvcc = "nvcc -x cu -O3 -arch=sm_90 --extended-lambda --expt-relaxed-constexpr --fmad=false"
        strict = "-Werror all-warnings -Xptxas -v -Xcompiler -fopenmp,-Wall,-Werror"
        return [*nvcc.split(), *strict.split(), *flags, "-c", str(source.path), "-o", os.devnull]
    hip = "clang++-19 -x hip --offload-arch=gfx90a -nogpulib -fopenmp -fsyntax-only -Wall -Werror"
    return [*hip.split(), f"--rocm-path={headers}/rocm/usr", *for_clang, *flags, str(source.path)]


def run_once(command: list[str], content: str, cache: Path) -> tuple[bool, str]:
    identity = (shlex.join(command) + content).replace(str(ROOT.parent), "").replace(f"/{ROOT.name}/", "/")
    record = cache / hashlib.sha256(identity.encode()).hexdigest()
    if record.exists():
        return True, record.read_text()
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode == 0:
        record.write_text(result.stdout)
    return result.returncode == 0, result.stdout


def report_resources(output: str) -> bool:
    """Prints a line for each of the project's kernels, and says whether all are free of spills."""
    clean = True
    for symbol, stack, stores, loads, registers in RESOURCES.findall(output):
        name = subprocess.run(["c++filt", "--no-recurse-limit", symbol], capture_output=True, text=True).stdout
        kernel = re.search(r"fedreco::[\w:]+(<fedreco::[\w:]+(, \w+)?)?", name.replace("(anonymous namespace)::", ""))
        if kernel or "fedreco" in symbol:
            spills = int(stores) + int(loads)
            label = (kernel.group() if kernel else symbol[:80]).replace("fedreco::", "")
            label += ">" * label.count("<")
            print(f"    {registers:>3} registers {stack:>4} B stack {spills:>4} B spills  {label}")
            clean &= spills == 0
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["tidy", "cuda", "hip"])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--headers", type=Path, required=True, help="the folder that check-headers.sh filled")
    parser.add_argument("--cache", type=Path, required=True)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    sources = [
        source
        for source in sources_of(options.build)
        if options.check == "tidy" or "-DFEDRECO_KERNEL_FILE" in source.flags
    ]
    if not sources:
        sys.exit(f"{options.build} lists no file to check")
    tool = command_for(options.check, sources[0], options.headers)[0]
    setting = subprocess.run([tool, "--version"], capture_output=True, text=True, check=True).stdout
    setting += (options.headers / "cuda/KokkosCore_config.h").read_text()
    if options.check == "tidy":
        setting += (ROOT / ".clang-tidy").read_text()

    def check(source: Source) -> tuple[bool, str]:
        command = command_for(options.check, source, options.headers)
        return run_once(command, setting + source.text_with_headers(), options.cache)

    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for source, (passed, output) in zip(sources, pool.map(check, sources)):
            print(f"{options.check}: {source.path.relative_to(ROOT)}", flush=True)
            if not passed:
                print(output)
            failures += not (passed and report_resources(output))
    print(f"{options.check}: {failures} of {len(sources)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
