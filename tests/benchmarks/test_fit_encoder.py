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
    from harkback.benchmarks.adapter import descend
    from harkback.benchmarks.encoder.training import Model

    torch.manual_seed(0)
    model = Model(download(GRANITE), encoder)
    batch = Choice(
        ["paint the fence", "a blue logo"], ["The logo is teal.", "Ask legal."], np.array([[0, 1], [0, 0]]) > 0
    )

    def cosines():
        return (model(batch.prompts) @ model(batch.memories).T).detach().numpy()

    assert cosines().argmax() == 2
    list(descend(model.fitted, {"adapter": 3e-3}, lambda _: [batch], model.loss, passes=8, seed=0, together=1))
    assert cosines().argmax() == 1 and cosines()[1].max() < 0.25
