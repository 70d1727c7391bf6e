"""A copy of a user's store, and new texts to go with it, for benchmarks that write."""

import random
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from harkback.benchmarks import datasets
from harkback.core.errors import InputError
from harkback.indexing.storage import backups
from harkback.indexing.storage.database import FILE_NAME, Database
from harkback.store import Store

_SAMPLED = 10_000


@contextmanager
def scratch_copy(home: Path) -> Iterator[Path]:
    """The copy is on the store's own disk, and its parent folder is scratch too."""
    if not (home / FILE_NAME).is_file():
        raise InputError(f"There is no store in {home}.")
    with TemporaryDirectory(prefix="harkback-bench-", dir=home.parent) as folder:
        (copy := Path(folder, "store")).mkdir()
        # The indexes go first, so that they are not ahead of the copy. What is amiss in them is rebuilt.
        with suppress(OSError):
            shutil.copytree(home / "index", copy / "index")
        with closing(Database(home)) as original:
            backups.duplicate(original, copy)
        yield copy


class Sample:
    """A store's newest records, and prompts that are made from them."""

    def __init__(self, store: Store, seed: int = 0) -> None:
        self.chance = random.Random(seed)
        self.records = store.records(all_projects=True, limit=_SAMPLED) or store.records(
            all_projects=True, kinds=["turn"], limit=_SAMPLED
        )
        if not self.records:
            raise InputError("The store has no records to make prompts from.")
        self.project = Counter(record.project for record in self.records).most_common(1)[0][0] or "bench"
        status = store.status()
        self.size = status.memories + status.turns

    def text(self) -> str:
        """The start of one record and the end of another: it has neighbours in the store, and is not in it."""
        first, second = (record.text[:160] for record in self.chance.choices(self.records, k=2))
        return f"{first[: len(first) // 2 + 1].rsplit(' ', 1)[0]} {second[len(second) // 2 :].split(' ', 1)[-1]}"

    def prompts(self, count: int) -> dict[str, list[str]]:
        """Ordinary prompts, and a fifth as many of each harder sort."""
        fewer = range(max(1, count // 5))
        chinese = datasets.chinese_prompts()
        return {
            "": [self.text() for _ in range(count)],
            "Chinese": [self.chance.choice(chinese) for _ in fewer],
            "2,000 words": [datasets.pasted(self.text, self.text()) for _ in fewer],
        }
