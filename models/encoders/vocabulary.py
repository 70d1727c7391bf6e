"""The default encoder's byte-pair vocabulary, run by tiktoken.

`tokenizers` gives the same ids, but needs ten times the memory and the time to load them.
"""

import json
import marshal
from pathlib import Path
from weakref import WeakValueDictionary

import tiktoken


def convert(tokenizer_json: Path, target: Path) -> None:
    spec = json.loads(tokenizer_json.read_bytes())
    # Byte-level BPE writes printable bytes as themselves, and the others as the code points from 256 up.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    spelling = {256 + place: byte for place, byte in enumerate(others)}
    ranks = {token.translate(spelling).encode("latin-1"): rank for token, rank in spec["model"]["vocab"].items()}
    # marshal builds the 180,000 keys in one step. Every Python 3 reads version 4.
    target.write_bytes(marshal.dumps((ranks, spec["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]), 4))


class Vocabulary:
    def __init__(self, path: Path) -> None:
        ranks, pattern = marshal.loads(path.read_bytes())
        # Some control bytes have no token. tiktoken needs one for each; the model's own tokenizer drops them.
        self._size = max(ranks.values()) + 1
        for byte in range(256):
            ranks.setdefault(bytes([byte]), self._size + byte)
        self._encoding = tiktoken.Encoding(path.stem, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
        # The Rust core has its own copy. This one would stay only to make the object picklable.
        ranks.clear()

    def encode(self, text: str, limit: int) -> list[int]:
        """The ids of the text's first tokens."""
        return [token for token in self._encoding.encode_ordinary(text[: 16 * limit])[:limit] if token < self._size]


_loaded: WeakValueDictionary[tuple[Path, int], Vocabulary] = WeakValueDictionary()


def shared_vocabulary(path: Path) -> Vocabulary:
    """The encoder and the reader use one copy, which takes 25 MB."""
    key = path, path.stat().st_mtime_ns
    return _loaded.get(key) or _loaded.setdefault(key, Vocabulary(path))
