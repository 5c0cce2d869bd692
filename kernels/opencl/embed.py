"""Prints the given OpenCL files as the C table that sources.h declares."""

import hashlib
import re
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def expand(path: Path) -> str:
    """Resolves includes here, since a driver cannot find files that are not installed."""
    return INCLUDE.sub(lambda match: expand(FOLDER / match[1]), path.read_text("ascii"))


def main() -> None:
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    print('#include "kernels/opencl/sources.h"')
    for index, path in enumerate(paths):
        codes = ",".join(str(ord(character)) for character in expand(path))
        print(f"static const char text_{index}[] = {{{codes},0}};")
    print("const DnnClSource dnn_cl_sources[] = {")
    for index, path in enumerate(paths):
        print(f'    {{"{path.relative_to(FOLDER)}", text_{index}}},')
    print("    {0, 0}};")
    digest = hashlib.sha256("".join(expand(path) for path in paths).encode()).hexdigest()
    print(f'const char dnn_cl_sources_digest[] = "{digest}";')


if __name__ == "__main__":
    main()
