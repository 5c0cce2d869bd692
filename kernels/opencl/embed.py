"""Prints the given OpenCL files as the C table that sources.h declares."""

import hashlib
import re
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
GUARD = re.compile(r"^#ifndef (\w+_CL)\n#define \1$", re.MULTILINE)
MACRO = re.compile(r"^#define (\w+)", re.MULTILINE)
FUNCTION = re.compile(r"^(?:INLINE|KERNEL) (?:__attribute__\S+ )?[^(]*?(\w+)\(", re.MULTILINE)
TYPE = re.compile(r"^(?:\}|typedef [^{;]*?) (\w+);", re.MULTILINE)
ENUM = re.compile(r"^enum \{(.*?)\}", re.MULTILINE | re.DOTALL)


def pieces(path: Path, with_guarded: bool = True) -> list[str]:
    """Resolves includes here, since a driver cannot find files that are not installed."""
    text = path.read_text("ascii")
    if not with_guarded and GUARD.search(text):
        return []
    first, *rest = INCLUDE.split(text)
    found = [first]
    for included, after in zip(rest[::2], rest[1::2], strict=True):
        found += [*pieces(FOLDER / included, with_guarded), after]
    return found


def expand(path: Path, with_guarded: bool = True) -> str:
    return "".join(pieces(path, with_guarded))


def own_names(path: Path) -> tuple[set[str], set[str]]:
    """Its macros, and its other names. Those of a file with an include guard are shared."""
    text = expand(path, with_guarded=False)
    constants = re.findall(r"\b[A-Z]\w+", " ".join(ENUM.findall(text)))
    return set(MACRO.findall(text)), {*FUNCTION.findall(text), *TYPE.findall(text), *constants}


def main() -> None:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    print('#include "kernels/opencl/sources.h"')
    texts = sorted({piece for path in paths for piece in pieces(path)})
    for index, text in enumerate(texts):
        codes = "".join(f"{ord(character)}," for character in text)
        print(f"static const char text_{index}[] = {{{codes}0}};")
    for index, path in enumerate(paths):
        names = "".join(f"text_{texts.index(piece)}," for piece in pieces(path))
        print(f"static const char *const pieces_{index}[] = {{{names}0}};")
    print("const DnnClSource dnn_cl_sources[] = {")
    for index, path in enumerate(paths):
        macros, others = (" ".join(sorted(names)) for names in own_names(path))
        print(f'    {{"{path.relative_to(FOLDER)}", pieces_{index}, "{macros}", "{others}"}},')
    print("    {0, 0, 0, 0}};")
    digest = hashlib.sha256("".join(expand(path) for path in paths).encode()).hexdigest()
    print(f'const char dnn_cl_sources_digest[] = "{digest}";')


if __name__ == "__main__":
    main()
