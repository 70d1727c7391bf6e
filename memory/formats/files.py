"""Files as lines, text and JSON: compressed or not, and always in bounded memory."""

import codecs
import gzip
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

from harkback.core.errors import InputError
from harkback.core.requests.types import whole_characters
from harkback.memory.formats.items import Skipped
from harkback.memory.formats.json_values import Json

MAX_LINE_BYTES = 32 << 20
MAX_DOCUMENT_BYTES = 64 << 20
MAX_EXPANSION = 500
"""A compressed file may unpack to this many times its size, or to MAX_DOCUMENT_BYTES if that is more."""
MAX_FREE_LINES = 500_000
MAX_LINES_PER_BYTE = 2
"""A compressed file may hold this many lines for each of its bytes, or MAX_FREE_LINES if that is more."""
COMPRESSED = (".gz", ".xz", ".zst", ".zstd")
ENCODING_ADVICE = "Save it as UTF-8, or name its encoding, as in `--encoding gbk` or `--encoding cp1252`."

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CHUNK_BYTES = 1 << 17
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_ZSTD_STEP_BYTES = 256  # Four packed bytes can hold 128 KiB, so a step yields at most 8 MiB.
_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None, parse_float=lambda text: n if isfinite(n := float(text)) else None, strict=False
)


class Line(NamedTuple):
    number: int
    start: int
    """Its offset in the unpacked bytes."""
    data: bytes | None
    """None for a line over MAX_LINE_BYTES."""
    finished: bool
    """False for a last line that has no line break."""
    cut_off: bool = False
    """True where compressed data ends early."""


def plain_name(path: Path) -> str:
    """The file's name in lower case, without a compression suffix."""
    return (path.stem if path.suffix.lower() in COMPRESSED else path.name).lower()


class CutOffError(InputError):
    """Compressed data ends early, as it does while a host is writing it."""


def _unpacked(file: BufferedReader, start: int) -> Iterator[bytes]:
    magic = file.peek(6)
    stream: BufferedIOBase = file
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        for chunk in _zstd_frames(file):
            yield chunk[start:]
            start = max(0, start - len(chunk))
        return
    if magic.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=file)
    elif magic.startswith(b"\xfd7zXZ\x00"):
        stream = lzma.LZMAFile(file)  # noqa: SIM115
    stream.seek(start)
    while chunk := stream.read1(_CHUNK_BYTES):
        yield chunk


def _zstd_frames(file: BufferedReader) -> Iterator[bytes]:
    # DeepSeek Harness appends a frame per flush. The library's stream reader crosses frames but hides a cut-off end.
    decompressor = zstandard.ZstdDecompressor()
    frame = None
    while packed := file.read(_ZSTD_STEP_BYTES):
        while packed:
            frame = frame or decompressor.decompressobj()
            yield frame.decompress(packed)
            packed = frame.unused_data
            frame = None if frame.eof else frame
    if frame:
        raise EOFError


def _as_utf8(path: Path, chunks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    first = next(filter(None, chunks), b"")
    chunks = chain([first], chunks)
    if not (encoding := "utf-16" if first.startswith(_UTF16_MARKS) else encoding):
        yield from chunks
        return
    try:
        yield from map(str.encode, codecs.iterdecode(chunks, encoding))
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text. {ENCODING_ADVICE}") from None


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Make a line feed of each carriage return that ends a line alone. Offsets stay as they are."""
    held = b""
    for chunk in chunks:
        data = held + chunk
        # Its line feed may open the next chunk.
        held = b"\r" if data.endswith(b"\r") else b""
        yield _LONE_RETURN.sub(b"\n", data.removesuffix(held)) if b"\r" in data else data
    if held:
        yield b"\n"


def _chunks(path: Path, start: int = 0, encoding: str | None = None) -> Iterator[bytes]:
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
        with path.open("rb") as file:
            size = path.stat().st_size
            breaks = 0
            for chunk in _with_line_feeds(_as_utf8(path, _unpacked(file, start), encoding)):
                start += len(chunk)
                breaks += chunk.count(b"\n")
                if breaks > max(MAX_FREE_LINES, MAX_LINES_PER_BYTE * size):
                    raise InputError(f"{path} unpacks to more lines than it has bytes. Unpack it first.")
                if start > max(MAX_DOCUMENT_BYTES, MAX_EXPANSION * size):
                    raise InputError(f"{path} unpacks to over {MAX_EXPANSION} times its size. Unpack it first.")
                yield chunk
    except EOFError:
        raise CutOffError(f"{path} is cut off: its compressed data ends early.") from None
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError) as error:
        raise InputError(f"{path} holds damaged compressed data ({error}).") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def opening(path: Path) -> bytes:
    """The first bytes of a file, unpacked."""
    return next((chunk[:512] for chunk in _chunks(path) if chunk), b"")


def lines(path: Path, *, start: int = 0, number: int = 0, encoding: str | None = None) -> Iterator[Line]:
    """Yield the lines after the offset `start`, before which lie `number` lines."""
    held: list[bytes] = []
    size = 0
    cut_off = False
    try:
        for chunk in _chunks(path, start, encoding):
            *whole, rest = chunk.split(b"\n")
            for data in whole:
                size += len(data)
                number += 1
                yield Line(number, start, b"".join((*held, data)) if size <= MAX_LINE_BYTES else None, True)
                start += size + 1
                held, size = [], 0
            size += len(rest)
            if rest and size <= MAX_LINE_BYTES:
                held.append(rest)
    except CutOffError:
        cut_off = True
    if size or cut_off:
        yield Line(number + 1, start, b"".join(held) if size <= MAX_LINE_BYTES else None, False, cut_off)


def read_text(path: Path, *, limit_bytes: int = MAX_DOCUMENT_BYTES, encoding: str | None = None) -> str:
    """A whole document, with its line breaks as `\\n`."""
    data = bytearray()
    for chunk in _chunks(path, encoding=encoding):
        data += chunk
        if len(data) > limit_bytes:
            raise InputError(f"{path} is over the limit of {limit_bytes >> 20} MiB for a file of its kind.")
    return decoded(path, data).replace("\r\n", "\n")


def decoded(path: Path, data: bytes | bytearray, line: int = 1) -> str:
    """The text of bytes that start on the given line of a file."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
        raise InputError(f"{path}:{line} is not UTF-8 text. {ENCODING_ADVICE}") from None
    if "\x00" in text:
        line += data.count(b"\n", 0, data.index(0))
        raise InputError(f"{path}:{line} holds a NUL byte, so it is binary or UTF-16. Save it as UTF-8 text.")
    return text


def loads(text: str) -> Any:
    """Parse JSON whose every string can be written as UTF-8, or raise ValueError."""
    try:
        value = _DECODER.decode(text)
        if "\\ud" in text or "\\uD" in text:
            return _DECODER.decode(whole_characters(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return value


def read_json(path: Path, encoding: str | None = None) -> Any:
    text = read_text(path, encoding=encoding)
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
                return Skipped(f"{path}:{line.number}", "half-written line") if line.cut_off else None
            if isinstance(row := loads(text), dict):
                return row
            reason = "not a JSON object"
        except ValueError as error:
            reason = "malformed JSON" if line.finished else "half-written line"
            if isinstance(error, UnicodeDecodeError) and (line.finished or error.end < len(line.data)):
                reason, detail = "not UTF-8", f"not UTF-8. {ENCODING_ADVICE}"
    return Skipped(f"{path}:{line.number}", reason, detail)


def json_rows(path: Path, encoding: str | None = None) -> Iterator[tuple[str, Json] | Skipped]:
    """Each object of a JSON Lines file, after its place."""
    name = str(path)
    for line in lines(path, encoding=encoding):
        row = row_of(path, line)
        if isinstance(row, dict):
            yield f"{name}:{line.number}", row
        elif row:
            yield row
