"""Carries a waiting refinement over to a skill that was edited after it was proposed."""

from difflib import SequenceMatcher

from harkback.memory.write.skill_files import Bundle


def rebased(base: Bundle, edited: Bundle, proposed: Bundle) -> Bundle:
    """The edited skill with the proposed changes. No line that the edit wrote is lost."""
    files = {}
    for path in {**edited.files, **proposed.files}:
        was, mine, theirs = (bundle.files.get(path) for bundle in (base, edited, proposed))
        text = (
            theirs if mine == was else mine if theirs in (was, None) else _merged(was or "", mine or "", theirs or "")
        )
        if text is not None:
            files[path] = text
    description = proposed.description if edited.description == base.description else edited.description
    return Bundle(edited.name, description, _merged(base.body, edited.body, proposed.body), files, edited.manual)


def _merged(base: str, edited: str, proposed: str) -> str:
    """A line of the base stays if both kept it. At each place come the edit's new lines, then the proposal's."""
    lines = base.split("\n")
    (kept, added), (also_kept, also_added) = _changes(lines, edited), _changes(lines, proposed)
    merged: list[str] = []
    for place in range(len(lines) + 1):
        mine = added.get(place, [])
        merged += [*mine, *([] if also_added.get(place) == mine else also_added.get(place, []))]
        if place in kept and place in also_kept:
            merged.append(lines[place])
    return "\n".join(merged)


def _changes(lines: list[str], text: str) -> tuple[set[int], dict[int, list[str]]]:
    """The places of the lines that the text keeps, and the lines that it puts before each place."""
    new, kept, added = text.split("\n"), set[int](), {}
    for change, start, stop, first, last in SequenceMatcher(None, lines, new, autojunk=False).get_opcodes():
        if change == "equal":
            kept.update(range(start, stop))
        else:
            added[stop] = new[first:last]
    return kept, added
