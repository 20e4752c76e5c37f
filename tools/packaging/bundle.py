"""Gives an installed clsan copies of the libraries that it needs, out of the conda environment that built it."""
from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterable

PART_OF_GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread)|ld-linux.*)\.so\.\d+")
OPENED_AT_RUN_TIME = ["libdw.so.1", "libunwind.so.8"]
# Packages whose code is in clsan's own binaries, from headers or static libraries.
COMPILED_IN = ["clangdev", "cli11", "libabseil", "libgcc", "libstdcxx", "llvmdev", "nlohmann_json", "opencl-headers",
               "spirv-headers"]
# GCC's runtime and elfutils come with only their additions to the GPL. This package has its text.
HAS_THE_GPL = "make"

Package = dict[str, Any]


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.packages: dict[str, Package] = {}
        for record in (folder / "conda-meta").glob("*.json"):
            package = json.loads(record.read_text())
            self.packages[package["name"]] = package
        if not self.packages:
            sys.exit(f"{folder} is not a conda environment, which CLSAN_PORTABLE needs; see tools/dev package")

    def run(self, tool: str, *arguments: str | Path) -> str:
        return subprocess.run([self.folder / "bin" / tool, *arguments], check=True, stdout=subprocess.PIPE,
                              text=True).stdout

    def needed_by(self, binary: Path) -> list[str]:
        return [name for name in self.run("patchelf", "--print-needed", binary).split()
                if not PART_OF_GLIBC.fullmatch(name)]

    def with_dependencies(self, libraries: Iterable[str]) -> set[str]:
        found = set(libraries)
        return found.union(*(self.with_dependencies(self.needed_by(self.folder / "lib" / name)) for name in found))

    def copy(self, library: str, to: Path) -> None:
        to.parent.mkdir(parents=True, exist_ok=True)
        self.run("strip", "--strip-unneeded", "-o", to, self.folder / "lib" / library)
        self.set_search_path(to, "$ORIGIN")

    def set_search_path(self, binary: Path, path: str) -> None:
        """An RPATH, since that comes before the checked program's LD_LIBRARY_PATH."""
        self.run("patchelf", "--force-rpath", "--set-rpath", path, binary)

    def owner_of(self, library: str) -> str:
        file = (self.folder / "lib" / library).resolve().relative_to(self.folder.resolve())
        return next(name for name, package in self.packages.items() if str(file) in package["files"])

    def information(self, name: str) -> Path:
        folder = Path(self.packages[name]["extracted_package_dir"]) / "info"
        if not folder.is_dir():
            sys.exit(f"the licence of {name} has gone from conda's cache; remove {self.folder}, and start again")
        return folder


def bundle_for_checked_process(environment: Environment, folder: Path, prefix: str) -> set[str]:
    """Neither the program nor these copies may be given the other's libz or libunwind, so all names get a prefix."""
    libraries = environment.with_dependencies(OPENED_AT_RUN_TIME)
    symbols = {line.split()[0].partition("@")[0] for name in libraries for line in environment.run(
        "nm", "--dynamic", "--defined-only", "--format=posix", environment.folder / "lib" / name).splitlines()
        if line.split()[1] != "A"}
    with tempfile.NamedTemporaryFile("w") as renamings:
        renamings.writelines(f"{symbol} {prefix}{symbol}\n" for symbol in sorted(symbols))
        renamings.flush()
        for name in sorted(libraries):
            copy = folder / (prefix + name)
            environment.copy(name, copy)
            environment.run("patchelf", "--set-soname", copy.name, copy)
            for needed in environment.needed_by(copy):
                environment.run("patchelf", "--replace-needed", needed, prefix + needed, copy)
            environment.run("patchelf", "--rename-dynamic-symbols", renamings.name, copy)
    return libraries


def bundle_for_rewriter(environment: Environment, rewriter: Path) -> set[str]:
    libraries = environment.with_dependencies(environment.needed_by(rewriter))
    for name in libraries:
        environment.copy(name, rewriter.parent / "clsan" / name)
    environment.set_search_path(rewriter, "$ORIGIN/clsan")
    return libraries


def write_licences(environment: Environment, names: Iterable[str], folder: Path, prefix: str) -> None:
    notice = ["clsan comes with these works, as conda-forge built them. Each has its licence in a folder here.\n"
              "In each package, info/recipe has the address of its source, and its patches.\n"
              f"The libraries in lib/clsan are stripped, and their names and symbols have the prefix {prefix}.\n"
              "clsan's tools/packaging/bundle.py does that to any other build of them."]
    for name in sorted(names):
        package, information = environment.packages[name], environment.information(name)
        texts = [file for file in (information / "licenses").rglob("*") if file.is_file()]
        texts += [environment.folder / file for file in package["files"] if file.startswith("share/licenses/")]
        if not texts:
            sys.exit(f"the package {name} has no licence text")
        (folder / name).mkdir(parents=True, exist_ok=True)
        for text in texts:
            shutil.copyfile(text, folder / name / text.name)
        if "GPL-3" in package["license"]:
            shutil.copyfile(environment.information(HAS_THE_GPL) / "licenses/COPYING", folder / name / "GPL-3")
        notice.append(f"{name} {package['version']}, under {package['license']}\n  {package['url']}")
    (folder / "NOTICE").write_text("\n\n".join(notice) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("installed", type=Path)
    parser.add_argument("prefix", help="for the names of what is loaded into the checked process")
    arguments = parser.parse_args()
    environment, installed = Environment(arguments.environment), arguments.installed

    for binary in "bin/clsan", "lib/libclsan.so", "share/clsan/example/squares":
        environment.run("patchelf", "--remove-rpath", installed / binary)
    libraries = bundle_for_checked_process(environment, installed / "lib/clsan", arguments.prefix)
    libraries |= bundle_for_rewriter(environment, installed / "libexec/clsan-rewriter")
    write_licences(environment, {*COMPILED_IN, *map(environment.owner_of, libraries)},
                   installed / "share/doc/clsan/licences", arguments.prefix)


if __name__ == "__main__":
    main()
