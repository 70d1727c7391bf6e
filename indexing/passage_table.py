"""Every passage's filter fields, terms and vector as arrays in memory, by passage id. It follows the change log."""

import json
import logging
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from harkback.core.records import KINDS, ROLES, STATUSES, Scope, Trait
from harkback.core.text.terms import analyse, topical
from harkback.core.vectors import Floats, Ints
from harkback.indexing import growable
from harkback.indexing.levels import Levels
from harkback.indexing.sign_bits import SignBits
from harkback.indexing.storage import changelog, vectors
from harkback.indexing.storage.changelog import Position
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.files import replacing

log = logging.getLogger(__name__)

# Code 0 is "none". A passage whose status is 0 does not exist; passage 0 never does, and stands for "no neighbour".
KIND, STATUS, ROLE, SCOPE = (
    {name: code for code, name in enumerate((None, *names))} for names in (KINDS, STATUSES, ROLES, get_args(Scope))
)
TRAITS: tuple[Trait, ...] = get_args(Trait)
NEVER = 1 << 62

_COPIED = {
    "record": "i4", "project": "i4", "session": "i4", "position": "i4", "at": "i8", "expires": "i8", "ended": "i8",
    "importance": "f4", "confidence": "f4", "observations": "u1", "muted": "?", "size": "i2", "asks": "?",
}  # fmt: skip
_CODED: dict[str, dict[Any, int]] = {"kind": KIND, "status": STATUS, "role": ROLE, "scope": SCOPE}
_DERIVED = {
    "speaker": "u4", "first_term": "u4", "terms": "i2", "words": "i2", "wide": "?", "before": "i4", "after": "i4",
    "scale": "f4",
}  # fmt: skip
_COLUMNS = _COPIED | _DERIVED | dict.fromkeys(_CODED, "u1") | dict.fromkeys(TRAITS, "u4")


def term_hash(term: str) -> int:
    return crc32(term.encode())


def pair_hash(pair: str) -> int:
    """Differs from the hash of a two-character word with the same spelling."""
    return crc32(pair.encode(), 1)


def is_wide(text: str) -> bool:
    """Is it mostly in a script, such as Chinese, whose characters take three bytes?"""
    return len(text.encode()) > 1.5 * len(text)


class Frozen(NamedTuple):
    """The terms and the levels are not copies: a later change to them is also in the later log."""

    arrays: dict[str, NDArray[Any]]
    terms: NDArray[np.uint32]
    levels: Levels
    added: int

    def save(self, path: Path) -> Levels:
        """Return the levels as the file holds them."""
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
            archive.writestr("all_terms", self.terms.data.cast("B"))
            self.levels.save(archive, self.arrays["scale"] > 0)
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            return Levels.load(file, archive, len(self.arrays["scale"]))


class PassageTable:
    def __init__(self, epoch: str) -> None:
        self.position = Position(epoch, 0)
        self.encoder: str | None = None
        self.size = 1
        """One more than the highest passage id."""
        self.speakers: set[int] = set()
        """The hash of the first word of each speaker's name."""
        self._used_terms = 0
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(1, dtype) for name, dtype in _COLUMNS.items()}
        self._terms = np.zeros(0, np.uint32)
        self.signs: SignBits | None = None
        self._levels = Levels(0)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def vectors(self, ids: Ints) -> Floats:
        """Zero for a passage that has none yet."""
        found: Floats = self._levels.take(ids) * self._columns["scale"][ids, None]
        return found

    def cosines(self, ids: Ints, vector: Floats) -> Floats:
        found: Floats = (self._levels.take(ids).astype(np.float32) @ vector) * self._columns["scale"][ids]
        return found

    def term_counts(self, ids: Ints, hashes: NDArray[np.uint32]) -> Floats:
        """How often each passage holds each term: a row for each id, a column for each hash."""
        counts = self._columns["terms"][ids]
        ends = counts.cumsum()
        if not len(hashes) or not len(ids):
            return np.zeros((len(ids), len(hashes)), np.float32)
        terms = self._terms.take(
            np.arange(ends[-1]) + (self._columns["first_term"][ids] - ends + counts).repeat(counts)
        )
        sieve = np.zeros(4096, np.bool_)
        sieve[hashes & 4095] = True
        likely = sieve.take(terms & 4095).nonzero()[0]
        order = hashes.argsort()
        columns = order.take(hashes[order].searchsorted(terms[likely]), mode="clip")
        cells = ends.searchsorted(likely, side="right") * len(hashes) + columns
        found = np.bincount(cells[hashes[columns] == terms[likely]], minlength=len(ids) * len(hashes))
        return found.astype(np.float32).reshape(len(ids), len(hashes))

    def follow(self, db: Database, through: int) -> None:
        """Apply the log. Each passage is read as it is now, so applying a change twice does no harm."""
        sessions: set[int] = set()
        for batch in changelog.batches(db, self.position.seq, through):
            # A passage that has gone since keeps its place, as the text index may still name it.
            self._grow(max([0, *batch.rows, *batch.vectors]) + 1)
            if facets := changelog.facets(db, batch.rows):
                self._set_rows(facets)
                sessions.update(
                    session for session, role in zip(facets["session"], facets["role"], strict=True) if role
                )
            if batch.vectors and len((found := vectors.read(db, batch.vectors))[0]):
                self.encoder = vectors.encoder_of(db)
                self._set_vectors(*found)
            sessions.update(self._erase([passage for passage in batch.gone if passage < self.size]))
        self._link(sessions - {0})
        self.position = Position(self.position.epoch, through)

    def frozen(self) -> Frozen:
        signs = {f"signs {number}": shard for number, shard in enumerate(self.signs.to_bytes() if self.signs else ())}
        speakers = np.unique(self["speaker"][self["speaker"] != 0]).tolist()
        header = json.dumps([self.position.seq, self.encoder, speakers, list(signs), self._used_terms])
        arrays = {"header": np.array(header), **signs, **{name: self[name].copy() for name in _COLUMNS}}
        return Frozen(arrays, self._terms[: self._used_terms], self._levels, self._levels.added)

    def use_saved(self, levels: Levels, frozen: Frozen) -> None:
        """Let go of the vectors that the file now holds."""
        if self._levels is frozen.levels:
            levels.put_since(self._levels, frozen.added)
            self._levels = levels

    @classmethod
    def load(cls, path: Path, epoch: str) -> "PassageTable":
        """The saved mirror, or an empty one if the file is missing or damaged."""
        mirror = cls(epoch)
        try:
            with path.open("rb") as file, np.load(file) as saved:
                seq, mirror.encoder, speakers, signs, mirror._used_terms = json.loads(str(saved["header"]))
                mirror._columns = {name: saved[name] for name in _COLUMNS}
                mirror.size = len(mirror._columns["scale"])
                # Without room, the first write would need a second copy of them.
                mirror._terms = growable.with_room(mirror._terms, mirror._used_terms)
                growable.read_checked(saved.zip, "all_terms", mirror._terms)
                mirror._levels = Levels.load(file, saved.zip, mirror.size)
                if mirror.encoder:
                    mirror.signs = SignBits(mirror._levels.width, (saved[name] for name in signs))
        except FileNotFoundError:
            return mirror
        except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile) as error:
            log.info("%s is not usable (%s), and is rebuilt.", path, error)
            return cls(epoch)
        mirror.position, mirror.speakers = Position(epoch, seq), set(speakers)
        return mirror

    def _set_rows(self, facets: dict[str, tuple[Any, ...]]) -> None:
        ids = np.array(facets["id"])
        columns = self._columns
        if new := (columns["status"][ids] == 0).nonzero()[0].tolist():
            self._add_terms(ids[new], [facets["words"][row] for row in new], [facets["pairs"][row] for row in new])
        for name in _COPIED:
            columns[name][ids] = facets[name]
        for name, codes in _CODED.items():
            columns[name][ids] = [codes[value] for value in facets[name]]
        speakers = {name: _speaker_hash(name) for name in set(facets["speaker"])}
        self.speakers.update(filter(None, speakers.values()))
        columns["speaker"][ids] = [speakers[name] for name in facets["speaker"]]
        stacks = {spec: json.loads(spec or "{}") for spec in set(facets["compatibility"])}
        for trait in TRAITS:
            hashed = {spec: term_hash(stack.get(trait, "")) for spec, stack in stacks.items()}
            columns[trait][ids] = [hashed[spec] for spec in facets["compatibility"]]

    def _add_terms(self, ids: Ints, words: Sequence[str], pairs: Sequence[str]) -> None:
        hashes: list[int] = []
        starts = []
        for its_words, its_pairs in zip(words, pairs, strict=True):
            starts.append(len(hashes))
            hashes += map(crc32, its_words.encode().split())
            hashes += [crc32(pair, 1) for pair in its_pairs.encode().split()]
        self._terms = growable.with_room(self._terms, self._used_terms + len(hashes))
        self._terms[self._used_terms : self._used_terms + len(hashes)] = hashes
        self._columns["first_term"][ids] = np.array(starts) + self._used_terms
        self._columns["terms"][ids] = np.diff([*starts, len(hashes)])
        self._columns["words"][ids] = [its_words.count(" ") + 1 for its_words in words]
        self._columns["wide"][ids] = [is_wide(its_words) for its_words in words]
        self._used_terms += len(hashes)

    def _set_vectors(self, ids: Ints, found: Floats) -> None:
        if self.signs is None:
            self.signs = SignBits(found.shape[1])
            self._levels = Levels(found.shape[1])
        scales = np.maximum(np.abs(found).max(axis=1), np.float32(1e-9)) / np.float32(127)
        self.signs.put(ids, found)
        self._levels.put(ids, np.rint(found / scales[:, None]).astype(np.int8))
        self._columns["scale"][ids] = scales

    def _erase(self, ids: list[int]) -> list[int]:
        """Leave nothing of the passages, so that a purge can save the mirror. Return their sessions."""
        sessions: list[int] = self._columns["session"][ids].tolist()
        for start, count in zip(self._columns["first_term"][ids], self._columns["terms"][ids], strict=True):
            self._terms[start : start + count] = 0
        if ids:
            for array in self._columns.values():
                array[ids] = 0
            if self.signs:
                self.signs.put(np.array(ids), self.vectors(np.array(ids)))
        return sessions

    def _link(self, sessions: set[int]) -> None:
        """Chain what was said in each session, in order, passing over tool output."""
        if not sessions:
            return
        ids = np.isin(self["session"], list(sessions)).nonzero()[0]
        self["before"][ids] = self["after"][ids] = 0
        role = self["role"][ids]
        ids = ids[(role == ROLE["user"]) | (role == ROLE["assistant"])]
        ids = ids[np.lexsort((ids, self["position"][ids], self["session"][ids]))]
        same = self["session"][ids[:-1]] == self["session"][ids[1:]]
        self["after"][ids[:-1][same]] = ids[1:][same]
        self["before"][ids[1:][same]] = ids[:-1][same]

    def _grow(self, size: int) -> None:
        if size > self.size:
            for name, column in self._columns.items():
                self._columns[name] = growable.with_room(column, size)
            self.size = size


def _speaker_hash(name: str | None) -> int:
    """The term by which a query would name the speaker."""
    words = topical(analyse(name or "").words)
    return term_hash(words[0]) if words else 0
