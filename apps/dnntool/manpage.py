"""`manpage.py PAGE VERSION` prints docs/dnntool.md as a man page.

It knows the Markdown that this page uses: headings, paragraphs, fenced code, tables, `code` and
links.
"""

import re
import sys
from pathlib import Path


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + text if text.startswith(".") else text


def inline(text: str) -> str:
    text = escaped(re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", text))
    return re.sub(r"`([^`]+)`", r"\\fB\1\\fR", text)


def table(rows: list[str]) -> list[str]:
    """A row becomes a tagged paragraph. Cells between its first and last qualify the tag."""
    lines = []
    for row in rows[2:]:
        tag, *between, text = (inline(c.replace(r"\|", "|")) for c in row[2:-2].split(" | "))
        lines += [".TP", tag + "".join(f" ({cell})" for cell in between), text]
    return lines


def block(text: str) -> list[str]:
    lines = text.splitlines()
    if text.startswith("## "):
        return [".SH " + inline(text[3:].upper())]
    if text.startswith("```"):
        return [".PP", ".RS 4", ".EX", *map(escaped, lines[1:-1]), ".EE", ".RE"]
    if text.startswith("|"):
        return table(lines)
    return [".PP", *map(inline, lines)]


def main() -> None:
    page = Path(sys.argv[1]).read_text(encoding="utf-8")
    _title, *blocks = re.findall(r"```.*?```|\S.*?(?=\n\n|\n?\Z)", page, re.DOTALL)
    print(f'.TH DNNTOOL 1 "" "gst\\-dnninfer {sys.argv[2]}" "User Commands"')
    print(".SH NAME\ndnntool \\- prepare, examine and time models for GStreamer's dnninfer")
    print(".SH SYNOPSIS\n.B dnntool\n.IR COMMAND\\  [ OPTION ...]\\ [ ARGUMENT ]")
    print(".SH DESCRIPTION")
    for text in blocks:
        print("\n".join(block(text)))
    print(".SH SEE ALSO\n.BR gst\\-inspect\\-1.0 (1),\n.BR gst\\-launch\\-1.0 (1),")
    print("and the manual in the folder share/doc/gst\\-dnninfer of the installation.")


if __name__ == "__main__":
    main()
