"""Files as lines, text and JSON: compressed or not, and always in bounded memory."""

import gzip
import json
import lzma
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple, cast

import zstandard

from harkback.core.errors import InputError
from harkback.core.inputs import whole_characters
from harkback.memory.sources.items import Skipped

MAX_LINE_BYTES = 32 << 20
MAX_DOCUMENT_BYTES = 64 << 20
MAX_EXPANSION = 500
"""A compressed file may unpack to this many times its size, or to MAX_DOCUMENT_BYTES if that is more."""
COMPRESSED = (".gz", ".xz", ".zst", ".zstd")

_CHUNK_BYTES = 1 << 17
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)

Json = dict[str, Any]


class Line(NamedTuple):
    number: int
    end: int
    """The offset, in unpacked bytes, at which the next line starts."""
    data: bytes | None
    """None for a line over MAX_LINE_BYTES."""
    finished: bool
    """False for a last line that has no line break."""


def plain_name(path: Path) -> str:
    """The file's name in lower case, without a compression suffix."""
    return (path.stem if path.suffix.lower() in COMPRESSED else path.name).lower()


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
        with path.open("rb") as file:
            magic = file.peek(6)
            if magic.startswith(b"\x1f\x8b"):
                yield gzip.GzipFile(fileobj=file)
            elif magic.startswith(b"\xfd7zXZ\x00"):
                yield lzma.LZMAFile(file)
            elif magic.startswith(b"\x28\xb5\x2f\xfd"):
                # DeepSeek Harness appends a frame per flush, and by default only the first would be read.
                reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                yield cast(BufferedIOBase, reader)
            else:
                yield file
    except EOFError:
        raise InputError(f"{path} is cut off: its compressed data ends early.") from None
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
        raise InputError(f"{path} holds damaged compressed data ({error}).") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _chunks(path: Path, start: int = 0) -> Iterator[bytes]:
    with _opened(path) as stream:
        limit = max(MAX_DOCUMENT_BYTES, MAX_EXPANSION * path.stat().st_size)
        if start:
            stream.seek(start)
        while chunk := stream.read1(_CHUNK_BYTES):
            start += len(chunk)
            if start > limit:
                raise InputError(f"{path} unpacks to over {MAX_EXPANSION} times its size. Unpack it, then import it.")
            yield chunk


def lines(path: Path, *, start: int = 0, number: int = 0) -> Iterator[Line]:
    """Yield the lines after the offset `start`, before which lie `number` lines."""
    held: list[bytes] = []
    size = 0
    for chunk in _chunks(path, start):
        *whole, rest = chunk.split(b"\n")
        for data in whole:
            size += len(data)
            start += size + 1
            number += 1
            yield Line(number, start, b"".join((*held, data)) if size <= MAX_LINE_BYTES else None, True)
            held, size = [], 0
        size += len(rest)
        if size <= MAX_LINE_BYTES:
            held.append(rest)
    if size:
        yield Line(number + 1, start + size, b"".join(held) if size <= MAX_LINE_BYTES else None, False)


def read_text(path: Path) -> str:
    """A whole document, with its line breaks as `\\n`."""
    data = bytearray()
    for chunk in _chunks(path):
        data += chunk
        if len(data) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{path} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB for a file that is read whole."
            )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(path, data.count(b"\n", 0, error.start) + 1) from None
    if "\x00" in text:
        raise not_utf8(path, text.count("\n", 0, text.index("\x00")) + 1)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def not_utf8(path: Path, line: int) -> InputError:
    return InputError(f"{path}:{line} is not UTF-8 text. Save the file with the UTF-8 encoding.")


def loads(text: str) -> Any:
    """Parse JSON whose every string can be written as UTF-8, or raise ValueError."""
    try:
        value = _DECODER.decode(text)
        if "\\ud" in text or "\\uD" in text:
            return _DECODER.decode(whole_characters(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return value


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def row_of(path: Path, line: Line) -> Json | Skipped | None:
    """The JSON object on a line, the reason why there is none, or None for a blank line."""
    detail = ""
    if line.data is None:
        reason, detail = "line too long", f"over {MAX_LINE_BYTES >> 20} MiB"
    else:
        try:
            text = line.data.decode().removeprefix("\ufeff")
            if not text or text.isspace():
                return None
            if isinstance(row := loads(text), dict):
                return row
            reason = "not a JSON object"
        except ValueError as error:
            reason = "not UTF-8" if isinstance(error, UnicodeDecodeError) else "malformed JSON"
            reason = reason if line.finished else "half-written line"
    return Skipped(f"{path}:{line.number}", reason, detail)


def json_rows(path: Path) -> Iterable[tuple[str, Json] | Skipped]:
    """Each object of a JSON Lines file, after its place."""
    name = str(path)
    for line in lines(path):
        row = row_of(path, line)
        if isinstance(row, dict):
            yield f"{name}:{line.number}", row
        elif row:
            yield row
