import shutil
import sys

import numpy as np

import harkback
from harkback.core.settings import Settings
from harkback.models import reader
from harkback.models.cache import compiled_folder
from harkback.models.catalogue import GRANITE
from harkback.models.encoders.reader_input import Exchange

EXCHANGES = [
    Exchange("I mocked the database.", "ugh, I told you not to mock the db. add a csv export too", "Done."),
    Exchange("", "日志别用print", "好的。"),
    Exchange("A: retry at once. B: back off. " * 20, "B", "Backing off now."),
]
PAIRS = [("we use jest", "we're on vitest now, jest is gone"), ("The logo is teal.", "Invoices go out monthly.")]


def chances(*model):
    loaded = reader.load_reader(*model)
    readings = reader.load_exchange_reader(*model, loaded).read(EXCHANGES)
    of_sentences = [np.concatenate([one.lasting, one.belongs, one.kinds.ravel()]) for one in readings]
    return np.concatenate([*of_sentences, np.ravel(loaded.compare(PAIRS))])


def test_without_litert_onnxruntime_reads_the_same(encoder, tmp_path, monkeypatch):
    settings = Settings()
    expected = chances(settings.encoder, settings.model_folder)
    monkeypatch.setitem(sys.modules, "harkback.models.compile.litert_layers", None)
    # The reader takes its words from the encoder, which need not be compiled again for that.
    words = compiled_folder(GRANITE, None, tmp_path)
    shutil.copytree(compiled_folder(GRANITE, None, settings.model_folder), words)
    apart = np.abs(chances(settings.encoder, tmp_path) - expected)
    assert [path.read_text() != "lite" for path in tmp_path.glob("reader-*/way")] == [True, True]
    assert apart.mean() < 0.02 and apart.max() < 0.2
    shutil.rmtree(tmp_path)


def test_without_the_reader_what_is_said_outright_is_learned_and_the_user_is_told(
    encoder, tmp_path, monkeypatch, caplog
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HARKBACK_MODEL_CACHE", str(tmp_path / "file" / "cache"))
    said = ["Never force-push to main.", "ugh, I told you not to mock the db"]
    with harkback.open(encoder=encoder, background=False) as store:
        store.capture("s", [{"role": "user", "text": text} for text in said], project="shop")
        assert [store.get(uid).text for uid in store.evolve("review").memories.added] == said[:1]
        assert store.remember("Force-push to your own branches.", project="shop").status == "active"
    assert [record.levelname for record in caplog.records if "no reader" in record.getMessage()] == ["WARNING"]
