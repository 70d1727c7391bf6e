import shutil
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import harkback
from harkback.core.settings import Settings
from harkback.models.cache import compiled_folder
from harkback.models.catalogue import GRANITE, MINILM, RERANKER
from harkback.models.compile.weights import read_weights
from harkback.models.encoders.granite import ADAPTER, GraniteEncoder
from harkback.models.encoders.vocabulary import Vocabulary
from harkback.models.reranker import held_reranker, load_reranker

SHORT = ["why does my deploy hang?", "rename the helper", "x", "The billing job runs at 02:00 UTC on weekdays."]
CHINESE = ["连接池泄漏怎么修的", "订单数据库每天凌晨三点自动备份，备份保留三十天。", "先运行 build-docs 再发布"]
LONG = [Path(__file__).read_text("utf-8")[:1200], " ".join(SHORT * 12), "".join(CHINESE * 8)]


@pytest.fixture(scope="module")
def minilm():
    return harkback.load_encoder(MINILM.name)


@pytest.fixture(scope="module")
def reference():
    return pytest.importorskip("sentence_transformers")


def test_default_encoder_matches_sentence_transformers_with_the_adapter_added(encoder, reference):
    model = reference.SentenceTransformer(GRANITE.repository, device="cpu").float()
    adapter = read_weights(ADAPTER)
    for name, weight in model[0].auto_model.named_parameters():
        if (up := adapter.get(name.replace(".weight", ".up"))) is not None:
            weight.data += weight.new_tensor(up @ adapter[name.replace(".weight", ".down")])
    for texts in (SHORT, LONG, CHINESE):
        assert (encoder.encode(texts) * model.encode(texts)).sum(axis=1).mean() >= 0.995


def test_small_encoder_matches_the_extra(minilm, reference):
    other = harkback.load_encoder("sentence-transformers/all-MiniLM-L6-v2")
    assert (minilm.encode(SHORT + LONG) * other.encode(SHORT + LONG)).sum(axis=1).min() >= 0.999
    with harkback.open(encoder=other) as store:
        store.remember_many([{"text": "Our van has a flat battery."}, {"text": "The logo is teal."}])
        assert "van" in store.search("automobile trouble")[0].text


def test_reranker_matches_sentence_transformers(reference):
    expected = reference.CrossEncoder(RERANKER.repository, device="cpu").predict([(SHORT[0], text) for text in SHORT])
    assert load_reranker(Settings().model_folder).score(SHORT[0], SHORT) == pytest.approx(expected, abs=0.5)


def test_an_idle_reranker_is_let_go_and_comes_back(encoder, tmp_path, monkeypatch):
    load_reranker(folder := Settings().model_folder)
    compiled_folder(RERANKER, None, tmp_path).symlink_to(compiled_folder(RERANKER, None, folder))
    monkeypatch.setattr("harkback.models.idle.IDLE_S", 0.3)
    with harkback.open(encoder=encoder, model_cache=str(tmp_path)) as store:
        store.remember_many({"text": text} for text in SHORT)
        assert "deep" in store.search("billing job", deep=True)[0].why["boosts"]
        gone, deadline = weakref.ref(held_reranker(tmp_path, store.settings.reranker)), time.monotonic() + 30
        while gone() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert gone() is None
        monkeypatch.setattr("harkback.models.idle.IDLE_S", 60)
        assert "deep" in store.search("billing job", deep=True)[0].why["boosts"]


def test_vocabulary_gives_the_ids_of_the_models_own_tokenizer(encoder):
    ours = Vocabulary(compiled_folder(GRANITE, None, Settings().model_folder) / "vocabulary.marshal")
    theirs = Tokenizer.from_file(hf_hub_download(GRANITE.repository, "tokenizer.json"))
    for text in [*SHORT, *CHINESE, *LONG, "bell\x07 nul\x00 esc\x1b[0m", "👨‍👩‍👧 \U0010fffd", "  \t\r\n  x"]:
        assert ours.encode(text, 2000) == theirs.encode(text, add_special_tokens=False).ids


def test_batches_keep_their_order(encoder):
    texts = SHORT + CHINESE + SHORT
    alone = np.concatenate([encoder.encode([text]) for text in texts])
    assert (encoder.encode(texts, workers=2) * alone).sum(axis=1).min() > 0.998


def test_threads_that_share_the_encoder_get_their_own_vectors(encoder):
    texts = (SHORT + CHINESE + LONG) * 4
    with ThreadPoolExecutor(6) as pool:
        together = np.concatenate(list(pool.map(lambda text: encoder.encode([text]), texts)))
    assert together == pytest.approx(np.concatenate([encoder.encode([text]) for text in texts]), abs=1e-6)


def test_forked_processes_get_their_own_vectors(encoder):
    code = """if True:
        import harkback, multiprocessing
        encoder, texts = harkback.load_encoder(), [" ".join(f"word{n * k}" for k in range(9)) for n in range(60)]
        expected = encoder.encode(texts)
        def agrees(_):
            return bool((encoder.encode(texts) == expected).all())
        with multiprocessing.get_context("fork").Pool(4) as pool:
            print(all(pool.map(agrees, range(4))))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120).strip() == "True"


def test_places_that_interrupts_have_lost_come_back(monkeypatch):
    monkeypatch.setattr("harkback.models.runtime.litert._PATIENCE_S", 0.01)
    places = (encoder := harkback.load_encoder()).whole.backbone.network._places
    while not places.empty():
        places.get()
    assert encoder.encode(["x"]).any() and not places.empty()


def test_a_wrapper_around_the_default_encoder_is_given_the_queries(encoder):
    class Watching:
        def __getattr__(self, name):
            return getattr(encoder, name)

        def encode(self, texts, **options):
            seen.extend(texts)
            return encoder.encode(texts, **options)

    seen = []
    with harkback.open(encoder=Watching()) as store:
        store.search("the logo")
    assert seen == ["the logo"]


def test_onnxruntime_can_be_chosen_and_gives_the_same(encoder, tmp_path, monkeypatch):
    expected = load_reranker(Settings().model_folder).score(SHORT[0], SHORT)
    monkeypatch.setenv("HARKBACK_RUNTIME", "onnxruntime")
    monkeypatch.setenv("HARKBACK_MODEL_CACHE", str(tmp_path))
    other = harkback.load_encoder()
    reranker = load_reranker(Settings().model_folder)
    assert reranker.score(SHORT[0], SHORT) == pytest.approx(expected, abs=0.5)
    assert {path.read_text() != "lite" for path in tmp_path.rglob("way")} == {True}
    code = "import sys, harkback; harkback.open().search('x y'); print('ai_edge_litert' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
    for texts in (SHORT, LONG, CHINESE):
        assert (encoder.encode(texts) * other.encode(texts)).sum(axis=1).mean() >= 0.995
        assert (encoder.encode(texts, query=True) * other.encode(texts, query=True)).sum(axis=1).mean() >= 0.995
    assert other.identity == encoder.identity
    shutil.rmtree(tmp_path)


def test_default_path_is_quiet_and_loads_only_what_it_needs(encoder):
    code = "import sys, harkback; harkback.open().remember('x y'); "
    code += (
        "print({'torch', 'onnx', 'onnxruntime', 'huggingface_hub', 'rjieba', 'yaml', 'markdown_it'} & set(sys.modules))"
    )
    code += "; print('standard error still works', file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("set()\n", "standard error still works\n")


def test_local_folder_works_offline(minilm, cli, tmp_path):
    for name in MINILM.files:
        (tmp_path / "model" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(hf_hub_download(MINILM.repository, name), tmp_path / "model" / name)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "HARKBACK_MODEL_CACHE": str(tmp_path / "cache")}
    assert minilm.identity in cli("doctor", env=offline | {"HARKBACK_ENCODER": str(tmp_path / "model")}).stdout


def test_without_a_model_keywords_go_on_and_the_user_is_told(cli, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "HARKBACK_MODEL_CACHE": str(tmp_path / "cache")}
    cli("remember", "The billing job runs at 02:00.", env=offline)
    done = cli("search", "billing", "--deep", env=offline)
    assert "billing job" in done.stdout
    assert "keywords only" in done.stderr and "could not be downloaded" in done.stderr


def test_compiling_removes_what_an_earlier_version_compiled(minilm, tmp_path, monkeypatch):
    (earlier := tmp_path / f"{MINILM.name}-hub-v1").mkdir()
    monkeypatch.setenv("HARKBACK_MODEL_CACHE", str(tmp_path))
    harkback.load_encoder(MINILM.name)
    assert not earlier.exists()


def test_damaged_model_cache_is_compiled_again(minilm, tmp_path, monkeypatch):
    folder = compiled_folder(MINILM, None, tmp_path)
    shutil.copytree(compiled_folder(MINILM, None, Settings().model_folder), folder)
    (folder / "graph.onnx").write_bytes(b"cut short")
    folder.with_name(f"{folder.name}.partial").mkdir()
    monkeypatch.setenv("HARKBACK_MODEL_CACHE", str(tmp_path))
    assert harkback.load_encoder(MINILM.name).encode(SHORT) == pytest.approx(minilm.encode(SHORT))


def test_what_was_compiled_with_another_adapter_is_not_used(encoder, tmp_path, monkeypatch):
    (other := tmp_path / "other.safetensors").write_bytes(ADAPTER.read_bytes() + b" ")
    monkeypatch.setattr("harkback.models.encoders.granite.ADAPTER", other)
    with pytest.raises(ValueError, match="another adapter"):
        GraniteEncoder.checked(compiled_folder(GRANITE, None, Settings().model_folder))


def test_memories_get_their_new_vectors_before_later_turns(store):
    store.remember("Our van has a flat battery.", at="2020-01-01")
    store.capture("today", [{"role": "user", "text": f"Rename helper {number}."} for number in range(3)])
    with harkback.open(background=False) as other:
        other.reindex(vectors=True)
        assert other.serving.embed(1) and other.status().unembedded == 3
        assert "vector" in other.search("battery")[0].why


class Narrower:
    """The small encoder's first 128 dimensions."""

    def __init__(self, whole):
        self.identity, self.centre, self._whole = "narrower", whole.centre[:128], whole

    def encode(self, texts, **options):
        vectors = self._whole.encode(texts)[:, :128]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("wrap", [lambda same: same, Narrower])
def test_another_encoder_rebuilds_the_vectors_and_never_mixes_them(store, minilm, wrap):
    store.remember_many([{"text": "Our van has a flat battery."}, {"text": "The logo is teal."}])
    with harkback.open(encoder=wrap(minilm), background=False) as changed:
        changed.reindex()
        assert "vector" not in changed.search("battery")[0].why
        store.remember("Written by a process that still has the first encoder.")
        assert changed.status().unembedded == 3
        changed.wait_indexed()
        assert "van" in changed.search("automobile trouble")[0].text
        assert "vector" not in store.search("battery")[0].why
        assert changed.status().encoder == wrap(minilm).identity


def test_only_a_changed_setting_or_reindex_switches_encoders(store, minilm, monkeypatch):
    def look():
        with harkback.open(background=False) as other:
            assert other.search("battery")
            return other.status().encoder, all(check.ok for check in other.doctor())

    store.remember("Our van has a flat battery.")
    first = store.status().encoder
    monkeypatch.setenv("HARKBACK_ENCODER", MINILM.name)
    assert look() == (first, False) and "vector" in store.search("battery")[0].why
    with harkback.open(background=False) as other:
        other.reindex()
    assert look() == (minilm.identity, True) and not all(check.ok for check in store.doctor())
    monkeypatch.delenv("HARKBACK_ENCODER")
    assert look() == (minilm.identity, False)
    store.config_set("encoder", MINILM.name)
    assert look() == (minilm.identity, True)
    store.config_reset("encoder")
    assert look() == (first, True)


@pytest.mark.parametrize("model", [GRANITE, MINILM], ids=lambda model: model.name)
def test_no_runtime_keeps_telemetry(model, encoder, minilm, scratch_home, monkeypatch):
    monkeypatch.setenv("HARKBACK_ENCODER", model.name)
    # onnxruntime keeps none under CI either, which would hide the fault.
    for name in ("CI", "ORT_DISABLE_TELEMETRY"):
        monkeypatch.delenv(name, raising=False)
    code = "import os, harkback; harkback.open().remember('x y'); assert 'ORT_DISABLE_TELEMETRY' not in os.environ"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert [path.name for path in scratch_home.iterdir()] == ["store"]
