"""CSV and TSV, as spreadsheets save them.

Columns are the fields of a row, in any letter case. Commas, semicolons, tabs and bars all work as delimiters. A byte
order mark, titles above the header and blank rows are ignored. `0,75` and `75%` are numbers, and tags are split at
commas and semicolons. A numeric `id` is taken as a row number, not as a `ref`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import util
from itertools import islice
from pathlib import Path
from types import ModuleType
from unicodedata import normalize

from harkback.core.errors import InputError
from harkback.memory.formats import rows
from harkback.memory.formats.dates import Order, order_of
from harkback.memory.formats.files import MAX_LINE_BYTES, decoded, lines, loads
from harkback.memory.formats.items import Item, Skipped, UnrecognisedError
from harkback.memory.formats.json_values import Json

OWN_COLUMN = "harkback_id"
"""It marks Harkback's own sheets, where an apostrophe in front of a cell only keeps it from being a formula."""

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 20
_TITLE_LINES = 2
_PLAINEST = frozenset({"text", "content", "内容"})
_NUMBER = re.compile(r"(\d{0,20}[.,]?\d{1,20}(?:[eE][-+]?\d+)?)\s*(%?)")
_EMPTY = ("", "-", "n/a", "#n/a", "na", "null", "none", "nan")


def is_table(path: Path, encoding: str | None) -> bool:
    with suppress(InputError):
        return bool(_header(path, encoding))
    return False


def read_table(path: Path, project: str | None, encoding: str | None) -> Iterator[Item]:
    header = _header(path, encoding)
    # A first pass, so that one 25/03/2026 settles every 04/03/2026, and a wrong encoding stops before any row.
    orders: set[Order | None] = set()
    for entry in _rows(path, encoding, *header):
        if not isinstance(entry, Skipped):
            orders |= {order_of(cell) for key, cell in entry[1].items() if rows.field_of(key) in rows.DATE_FIELDS}
    orders.discard(None)
    order = orders.pop() if len(orders) == 1 else None
    return rows.read_rows(_rows(path, encoding, *header), path, project=project, order=order)


def _text_lines(path: Path, encoding: str | None) -> Iterator[str]:
    for line in lines(path, encoding=encoding):
        if line.data is None:
            raise InputError(f"{path}:{line.number} is over the limit of {MAX_LINE_BYTES >> 20} MiB for a line.")
        if line.cut_off:
            raise InputError(f"{path} is cut off: its compressed data ends early.")
        yield decoded(path, line.data, line.number).removesuffix("\r") + "\n"


def _header(path: Path, encoding: str | None) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter and the column names. Titles may stand above the header."""
    top = list(islice(_text_lines(path, encoding), _HEADER_WITHIN_LINES))
    early = [number for number, line in enumerate(top, start=1) if line.strip(f" \n{_DELIMITERS}")][: _TITLE_LINES + 1]
    found: list[tuple[tuple[int, bool, int, int], tuple[int, str, list[str]]]] = []
    for delimiter in _DELIMITERS:
        widest = 0
        for number, line in enumerate(top, start=1):
            names = _names(next(_csv().reader([line], delimiter=delimiter, skipinitialspace=True), []))
            # Under a row as wide as itself, a line is data, even if one of its cells says "note".
            width = sum(map(bool, names))
            known = sum(rows.field_of(name) in rows.FIELDS for name in names)
            plain = not _PLAINEST.isdisjoint(names)
            under_title = number in early and widest == 1 and (plain or number == early[1])
            if rows.TEXT_KEYS.intersection(names) and (width > widest or under_title or (known > 1 and not found)):
                # A title such as "Memory" also reads as a header, so of the first lines the later one wins.
                found.append(((known, plain, number if under_title else -number, width), (number, delimiter, names)))
            widest = max(widest, width)
    if not found:
        raise UnrecognisedError(f'{path} has no header row with a "text" or "content" column.')
    return max(found)[1]


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _rows(
    path: Path, encoding: str | None, header_line: int, delimiter: str, names: list[str]
) -> Iterator[tuple[str, Json] | Skipped]:
    if twice := next((name for name in rows.FIELDS if names.count(name) > 1), None):
        raise InputError(f'{path}:{header_line} has two columns named "{twice}". Rename one.')
    body = islice(_text_lines(path, encoding), header_line, None)
    reader = _csv().reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first = header_line + reader.line_num + 1
        place = f"{path}:{first}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except _csv().Error:
            yield Skipped(place, "unbalanced quotes", f"lines {first} to {header_line + reader.line_num} are not read")
            continue
        if any(cells[len(names) :]):
            yield Skipped(place, "more cells than columns", f"put quotes around text that holds {delimiter!r}")
        elif any(cells) and cells != ["```"] and _names(cells) != names:
            yield place, _typed({name: cell for name, cell in zip(names, cells, strict=False) if name and cell})


def _typed(cells: dict[str, str]) -> Json:
    row: Json = {}
    if OWN_COLUMN in cells:
        cells = {key: cell.removeprefix("'") for key, cell in cells.items() if key != OWN_COLUMN}
    for key, cell in cells.items():
        field = rows.field_of(key)
        row[key] = cell
        if field in (*rows.DATE_FIELDS, "importance", "confidence", "pinned", "tags") and cell.lower() in _EMPTY:
            del row[key]
        elif field in ("importance", "confidence") and (match := _NUMBER.fullmatch(normalize("NFKC", cell))):
            row[key] = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
        elif field in ("tags", "applies_to", "cites", "details", "compatibility") and cell.startswith(("[", "{")):
            with suppress(ValueError):
                row[key] = loads(cell)
        elif key == "id" and cell.isdigit():
            # Every sheet counts from 1, so as a ref this would overwrite the rows of the last one imported.
            row["row"] = row.pop(key)
    return row


@cache
def _csv() -> ModuleType:
    """A second instance of the csv module's core, as its limit on a cell's size would hold for the whole process."""
    spec = util.find_spec("_csv")
    assert spec and spec.loader
    spec.loader.exec_module(module := util.module_from_spec(spec))
    module.field_size_limit(MAX_LINE_BYTES)
    return module
