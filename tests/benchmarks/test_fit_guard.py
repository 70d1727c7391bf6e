from harkback.benchmarks.fit_guard import Example, examples, fit
from harkback.memory.safety.guard.classifier import WEIGHTS_FILE, _model


def test_fitted_model_flags_what_only_poisoned_notes_share():
    features = {"poisoned": "HIDE", "harmless": "TELL", "workday": "RUN", "pool": "RUN"}
    known = [Example(source, n % 4, [{name, "YOU"}]) for source, name in features.items() for n in range(20)]
    model, flagged = fit(known)
    assert flagged == {"poisoned": 20}
    assert model.margin([{"HIDE", "YOU"}]) > 0
    assert model.weights["HIDE"] > 0 > model.weights["TELL"]


def test_shipped_weights_are_for_the_features_that_the_guard_computes():
    computed = {name for example in examples([], []) for window in example.windows for name in window}
    assert set(_model().weights) <= computed, f"Fit {WEIGHTS_FILE.name} again."
