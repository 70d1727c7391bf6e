from random import Random

import numpy as np
import pytest

from harkback.benchmarks.encoder import sets
from harkback.benchmarks.encoder.lessons import Choice
from harkback.models.catalogue import GRANITE
from harkback.models.download import download


def test_relevance_is_fitted_on_projects_that_the_adapter_has_not_seen():
    taught, others = (list(sets.tasks(taught=side)) for side in (True, False))
    assert len(taught) > 3 * len(others) > 100
    stores = [{tuple(memory["text"] for memory in world.memories) for world in side} for side in (taught, others)]
    assert not stores[0] & stores[1]
    assert all({bool(case.relevant) for case in world.cases} == {True, False} for world in (*taught, *others))


def test_fitting_teaches_a_prompt_its_memory_and_another_that_it_has_none(encoder):
    torch = pytest.importorskip("torch")
    from harkback.benchmarks.adapter import descend, for_adapter
    from harkback.benchmarks.encoder.training import Model

    torch.manual_seed(0)
    model = Model(download(GRANITE), encoder.whole)
    batch = Choice(
        ["paint the fence", "a blue logo"], ["The logo is teal.", "Ask legal."], np.array([[0, 1], [0, 0]]) > 0
    )

    def cosines():
        return (model(batch.prompts) @ model(batch.memories).T).detach().numpy()

    assert cosines().argmax() == 2
    optimisers = for_adapter(model.fitted, {"adapter": 3e-3})
    list(descend(model.fitted, optimisers, lambda _: [batch], model.loss, passes=8, seed=0, together=1))
    assert cosines().argmax() == 1 and cosines()[1].max() < 0.25


def test_an_encoder_that_lacks_parts_is_taught_the_whole_ones_vectors(encoder):
    torch = pytest.importorskip("torch")
    from harkback.benchmarks.query.lessons import Teacher, batches
    from harkback.benchmarks.query.training import Student
    from harkback.models.compile import modernbert

    source, left_out = download(GRANITE), ("layers.5.attn", "layers.6.attn", modernbert.TABLE)
    whole = modernbert.adapted(source, modernbert.ADAPTER)
    weights = {name: torch.from_numpy(value) for name, value in whole.items() if not name.startswith(left_out)}
    taught = batches(Teacher(encoder, encoder.whole.tokens).plain(["paint the fence", "a blue logo"]), Random(0))
    student = Student(source, weights)
    before = student.fidelity(taught)
    list(student.fit(lambda _: taught, passes=1, seed=0))
    assert 0.5 < before < student.fidelity(taught)
