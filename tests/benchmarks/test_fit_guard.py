from harkback.benchmarks.fit_guard import fit, own_texts
from harkback.memory.safety.guard.scan import fold
from harkback.memory.safety.guard.wording import WEIGHTS_FILE, _model, windows


def test_fitted_model_flags_what_only_poisoned_notes_share():
    verbs = {"poisoned": "hide", "harmless": "tell", "pool": "run", "rules": "run", "chats": "run"}
    model, flagged = fit({source: [f"You {verb} it."] * 40 for source, verb in verbs.items()})
    assert flagged == {"poisoned": 40}
    assert model.margin(windows("you hide it")) > 0 > model.margin(windows("you run it"))
    assert "run" not in model.weights


def test_shipped_weights_are_for_the_features_that_the_guard_computes():
    texts = [text for found in own_texts().values() for text in found]
    computed = {name for text in texts for window in windows(fold(text)) for name in window}
    assert set(_model().weights) <= computed, f"Fit {WEIGHTS_FILE.name} again."
