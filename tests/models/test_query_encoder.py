import shutil
from pathlib import Path

import numpy as np
import pytest

import harkback
from harkback import learning, memory, models, retrieval
from harkback.benchmarks import datasets
from harkback.benchmarks.vector_cache import CachingEncoder
from harkback.core.settings import Settings
from harkback.models.cache import compiled_folder
from harkback.models.catalogue import GRANITE
from harkback.models.compile import query_weights
from harkback.models.encoder import centred, prepared

TAUGHT = ["why does my deploy hang?", "pnpm add moment", "订单数据库什么时候备份", "def total(cart): return sum(cart)"]
UNTAUGHT = [
    "как откатить миграцию базы данных",
    "테스트 서버에서 빌드가 왜 실패하나요?",
    "wie rolle ich die Änderung zurück",
    "por que o build falha no servidor de testes",
]


def test_queries_get_vectors_near_those_of_the_whole_encoder(encoder):
    half, whole = (centred(encoder, encoder.encode(TAUGHT, query=query)) for query in (True, False))
    assert all(0.9 < cosine < 0.999 for cosine in (half * whole).sum(axis=1))


def test_the_half_is_on_average_as_sure_of_a_memory_as_the_whole_encoder(encoder):
    world = next(world for world in datasets.workday() if not world.cases[0].fitted)
    memories = centred(encoder, encoder.encode([memory["text"] for memory in world.memories]))
    asked = [case.query for case in world.cases]
    half, whole = (
        (centred(encoder, encoder.encode(asked, query=query)) @ memories.T).max(1) for query in (True, False)
    )
    assert half.mean() == pytest.approx(whole.mean(), abs=0.005)


@pytest.mark.parametrize("text", UNTAUGHT)
def test_a_language_that_the_half_was_not_taught_goes_to_the_whole_encoder(encoder, text):
    assert encoder.encode([text], query=True) == pytest.approx(encoder.encode([text]))


@pytest.mark.parametrize("text", [TAUGHT[0], UNTAUGHT[0], ""])
def test_a_prepared_query_gives_the_same_vector(encoder, text):
    with prepared(encoder, text) as run:
        state = run()
    assert state / np.linalg.norm(state) == pytest.approx(encoder.encode([text], query=True), abs=1e-6)


def test_reading_leaves_the_whole_encoder_unloaded(store):
    store.remember("Our van has a flat battery.")
    with harkback.open(encoder=(fresh := harkback.load_encoder()), background=False) as other:
        assert "vector" in other.search("why does the car not start?")[0].why
        other.recall("why does the car not start?", session="one")
        other.before_call("one", tool="Bash", args={"command": "git push"})
        assert fresh._whole is None
        other.remember("The logo is teal.")
        assert fresh._whole and other.status().unembedded == 0


def test_a_write_is_kept_if_the_whole_encoder_has_gone_since_the_start(encoder, tmp_path, monkeypatch, caplog):
    (cache := tmp_path / "cache").mkdir()
    for folder in Settings().model_folder.iterdir():
        if folder.is_dir():
            (cache / folder.name).symlink_to(folder)
    monkeypatch.setenv("HARKBACK_MODEL_CACHE", str(cache))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "nothing"))
    with harkback.open(encoder=harkback.load_encoder(), background=False) as store:
        compiled_folder(GRANITE, None, cache).unlink()
        store.remember("Миграции откатывает только дежурный.")
        assert store.search("кто откатывает миграции") and store.status().unembedded == 1
        monkeypatch.setattr("harkback.models.cache.download", lambda _: pytest.fail("It was tried again at once."))
        assert store.search("кто откатывает миграции ночью")
    assert "its vector will follow" in caplog.text
    shutil.rmtree(cache)


def test_cached_queries_are_those_of_the_query_encoder_in_use(encoder, tmp_path):
    whole = CachingEncoder(encoder.whole, tmp_path, queries=True).encode(TAUGHT, query=True)
    cached = CachingEncoder(encoder, tmp_path, queries=True).encode(TAUGHT, query=True)
    assert cached == pytest.approx(encoder.encode(TAUGHT, query=True)) and cached != pytest.approx(whole)


def test_weights_come_back_from_their_differences(tmp_path):
    chance, kept, untaught = np.random.default_rng(0), [1, 4], np.arange(16) % 3 == 0
    full = {"mlp.Wi.weight": chance.normal(size=(12, 3)), "mlp.Wo.weight": chance.normal(size=(3, 6))}
    full |= {"final_norm.weight": np.ones(3), "attn.Wo.weight": np.eye(3)}
    fitted = {
        "mlp.Wi.weight": full["mlp.Wi.weight"][[1, 4, 7, 10]] + chance.normal(0, 0.01, (4, 3)),
        "mlp.Wo.weight": full["mlp.Wo.weight"][:, kept] + chance.normal(0, 0.01, (3, 2)),
        "final_norm.weight": np.array([1, 1.01, 0.98]),
    }
    query_weights.write(tmp_path / "weights.npz", full, fitted, {"mlp": kept}, untaught)
    weights, tokens = query_weights.read(tmp_path / "weights.npz", full)
    assert weights.keys() == {*fitted, "final_norm.bias"} and (tokens == untaught).all()
    assert all(weights[name] == pytest.approx(value, abs=4e-4) for name, value in fitted.items())


def test_our_own_weights_stay_under_25_mb():
    folders = [Path(package.__path__[0]) for package in (learning, memory, models, retrieval)]
    assert 10e6 < sum(path.stat().st_size for folder in folders for path in folder.glob("**/data/*")) < 25e6
    assert 2e6 < sum(path.stat().st_size for path in folders[2].glob("data/*reader.safetensors")) < 5e6
