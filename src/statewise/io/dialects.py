"""How a text table was saved: its compression, its encoding and the mark between its fields."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from statewise.data.cells import has_name
from statewise.io.encoding import as_utf8
from statewise.io.files import NotATable, check_bytes

TOP_ROWS = 60  # how far down a header is looked for


def read_utf8(file: Path, where: str) -> bytes:
    """The file's text, unpacked and in UTF-8."""
    with pa.input_stream(file, "gzip" if file.suffix.lower() == ".gz" else None) as stream:
        parts, step = [], max(file.stat().st_size, 1 << 16)
        while part := stream.read(step):
            parts.append(part)
            check_bytes(len(parts) * step - step + len(part), where)
    data = as_utf8(b"".join(parts))
    if b"\0" in data[:8]:
        raise NotATable(f"{where} is not UTF-8, UTF-16 or Windows text. Save it as 'CSV UTF-8'.")
    return data


def top_lines(data: bytes) -> list[str]:
    return list(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), TOP_ROWS))


def find_separator(lines: list[str], spaces: bool) -> str:
    """The mark between fields. CleverCSV decides among those that most lines have."""
    counts = {mark: sum(mark in line.strip("\r\n ") for line in lines) for mark in "\t;, "}
    if not spaces or counts[" "] < 2:
        del counts[" "]
    marks = [mark for mark, count in counts.items() if count and 2 * count >= max(counts.values())]
    if marks == [","] and "," not in lines[0] and not has_name(lines[1:]):
        return ";"  # a lone column of decimal commas
    if len(marks) < 2:
        return marks[0] if marks else ","
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    sample = re.sub(" +", " ", "".join(lines).replace("\0", ""))
    dialects = [SimpleDialect(mark, '"', "") for mark in marks]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def full_header(header: list[str], lines: Sequence[str], separator: str) -> list[str]:
    """With an empty heading for a field that every row has, and that the header lacks."""
    rows = [row for row in csv.reader(lines, delimiter=separator) if row]
    if {len(row) for row in rows} != {len(header) + 1}:
        return header
    # R's `write.table` starts each row with a name of its own. Phy's clusters are no such names.
    is_named = len({row[0] for row in rows}) == len(rows) and header[0] != "cluster_id"
    # Between commas, the extra field may come of a decimal comma instead.
    if not any(row[-1].strip() for row in rows):  # each row ends in a separator
        return header if is_named or separator == "," else [*header, ""]
    return ["", *header] if is_named and (separator != "," or lines[0].startswith('"')) else header
