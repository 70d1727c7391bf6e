from harkback.benchmarks.learning import written_changes

PAIRS = [
    ["changed", "Always indent with 2 spaces.", "Always indent with 4 spaces.", "add a helper", "2 spaces", "4 spaces"],
    # Mislabelled on purpose: nothing changed, so both are given, and that must count as a miss.
    ["changed", "Never force-push to main.", "Always write the docs in English.", "ship it", "force-push", "English"],
    ["unrelated", "Never log request bodies.", "Always keep prices in integer cents."],
]  # fmt: skip


def test_written_changes_counts_what_is_given_and_what_is_retired(encoder):
    figures = [(figure.variant, figure.measure, figure.value) for figure in written_changes(PAIRS)]
    assert figures == [("changed (2)", "only the new is given", 0.5), ("still true (1)", "retired", 0)]
