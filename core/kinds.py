"""How each kind of record is treated."""

from dataclasses import dataclass

from harkback.core.records import Kind


@dataclass(frozen=True, slots=True, kw_only=True)
class KindRules:
    half_life: float | None = None
    """Of an agent's own memory, as a multiple of the setting. Without one it is looked after by what makes it."""
    derived: bool = False
    """It sums up other records, and is kept up to date by its ref."""
    summary: bool = False
    """It quotes other memories, a line each."""
    directive: bool = False
    """It tells the agent what to do, however it is worded."""
    pointer: bool = False
    """The agent is told that it exists, and is not given its text."""
    in_scenes: bool = False
    in_profile: bool = False
    """It is given at the start of a session, if the user stands behind it and there is room."""
    persona_place: int | None = None
    """Where a persona lists it, if it does."""
    names_files: bool = False
    """It is checked for files that are gone."""
    by_model: bool = False
    """The model's tool may write it."""


RULES: dict[Kind, KindRules] = {
    "fact": KindRules(half_life=2, in_profile=True, in_scenes=True, persona_place=0, names_files=True, by_model=True),
    "preference": KindRules(
        half_life=4, in_profile=True, in_scenes=True, persona_place=3, names_files=True, by_model=True
    ),
    "decision": KindRules(
        half_life=4, in_profile=True, in_scenes=True, persona_place=4, names_files=True, by_model=True
    ),
    "lesson": KindRules(half_life=2, in_profile=True, in_scenes=True, names_files=True, by_model=True),
    "instruction": KindRules(
        half_life=4, in_profile=True, directive=True, in_scenes=True, persona_place=1, names_files=True, by_model=True
    ),
    "correction": KindRules(half_life=2, in_profile=True, in_scenes=True, persona_place=2, names_files=True),
    "event": KindRules(half_life=1 / 3, in_scenes=True, by_model=True),
    "todo": KindRules(half_life=1 / 3, names_files=True, by_model=True),
    "note": KindRules(half_life=1, in_scenes=True, names_files=True, by_model=True),
    "experience": KindRules(half_life=2, derived=True, names_files=True),
    "scene": KindRules(derived=True, summary=True),
    "persona": KindRules(derived=True, summary=True),
    "skill": KindRules(derived=True, directive=True, pointer=True),
    "prompt": KindRules(directive=True, pointer=True),
    "subagent": KindRules(directive=True, pointer=True),
    "turn": KindRules(),
}

ORDER_KINDS: tuple[Kind, ...] = ("instruction", "preference", "correction")
"""The kinds that say how work is to be done."""
DERIVED_KINDS = tuple(kind for kind, rules in RULES.items() if rules.derived)
STATEMENT_KINDS: tuple[Kind, ...] = tuple(kind for kind, rules in RULES.items() if not rules.derived and kind != "turn")
SUMMARY_KINDS = tuple(kind for kind, rules in RULES.items() if rules.summary)
SCENE_KINDS = tuple(kind for kind, rules in RULES.items() if rules.in_scenes)
PROFILE_KINDS = tuple(kind for kind, rules in RULES.items() if rules.in_profile)
FILE_KINDS = tuple(kind for kind, rules in RULES.items() if rules.names_files)
MODEL_KINDS = tuple(kind for kind, rules in RULES.items() if rules.by_model)
HALF_LIVES = {kind: rules.half_life for kind, rules in RULES.items() if rules.half_life}
PERSONA_PLACES = {kind: rules.persona_place for kind, rules in RULES.items() if rules.persona_place is not None}
