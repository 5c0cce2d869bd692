"""`listing.py PAGE NAME` prints the page's program whose first line is a comment with that name."""

import re
import sys
from pathlib import Path


def listings(page):
    blocks = re.finditer(r"^```\w+\n((?:/\*|#) ([\w.-]+).*?)^```", page.read_text(), re.M | re.S)
    return {block[2]: block[1] for block in blocks}


if __name__ == "__main__":
    print(listings(Path(sys.argv[1]))[sys.argv[2]], end="")
