"""Every setting. A value comes from an argument, else a HARKBACK_* variable, else the store's config.toml."""

import logging
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from harkback.core.errors import SettingsError
from harkback.core.requests.types import describe

log = logging.getLogger(__name__)

FILE_NAME = "config.toml"
ONNX_FOLDER = "for-onnxruntime"
Channel = Literal["keyword", "bigram", "vector"]
Boost = Literal["neighbours", "session", "speaker", "time", "priors", "newer"]
Source = Literal["argument", "environment", "file", "default"]


def _listed(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _endpoint(url: str) -> str:
    if url and not url.startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://, as in http://127.0.0.1:8080/v1")
    if url and not re.fullmatch(r"https?://[^\s@?#]+", url):
        raise ValueError("must be a host and a path, with no space, password, query or fragment")
    return url


COMMAS = BeforeValidator(_listed)


def setting(default: Any, group: str, description: str, *, unit: str | None = None, **limits: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"group": group, "unit": unit}, **limits)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HARKBACK_", env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    enabled: bool = setting(True, "general", "The master switch. Off, nothing is injected, captured or learned.")
    language: Literal["auto", "en", "zh"] = setting(
        "auto", "general", "The language of injected text and of the console. auto follows the system."
    )

    encoder: str = setting(
        "granite-embedding-97m-multilingual-r2",
        "models",
        "A built-in model, a local folder, a sentence-transformers model, or none. A change rebuilds the vectors.",
        min_length=1,
    )
    reranker: str = setting(
        "ms-marco-MiniLM-L6-v2",
        "models",
        "The model behind deep search: the built-in one, a local folder, or none.",
        min_length=1,
    )
    runtime: Literal["litert", "onnxruntime"] = setting(
        "litert", "models", "What runs the models, from the next start on. LiteRT is faster, where it has a build."
    )
    model_cache: str = setting("", "models", "Where compiled models are kept. Empty means the user's cache folder.")

    recall_enabled: bool = setting(True, "recall", "Inject memories before a step.")
    recall_max_items: int = setting(3, "recall", "The most records in one block.", unit="items", ge=1, le=50)
    recall_max_chars: int = setting(1200, "recall", "The size of a whole block.", unit="characters", ge=200, le=100_000)
    recall_min_relevance: float = setting(
        0.7,
        "recall",
        "How likely the store must be to hold an answer before a block is given.",
        unit="probability",
        ge=0,
        le=1,
    )
    recall_min_confidence: float = setting(
        0.3, "recall", "The least confidence of an injected record.", unit="0 to 1", ge=0, le=1
    )

    profile_enabled: bool = setting(True, "recall", "Open each session with your standing rules and the last session.")
    profile_max_chars: int = setting(4000, "recall", "The size of the profile.", unit="characters", ge=300, le=8000)

    capture_enabled: bool = setting(True, "capture", "Keep conversations and tool calls.")
    capture_excluded_projects: Annotated[tuple[str, ...], NoDecode, COMMAS] = setting(
        (), "capture", "Projects, by path or name, whose conversations are not kept."
    )

    experience_enabled: bool = setting(
        True, "experience", "Learn from tool calls, and give the fix when a known error comes back."
    )
    stuck_mode: Literal["inject", "observe", "off"] = setting(
        "inject", "experience", "When an agent is stuck: tell it so, only record it, or do not watch."
    )
    stuck_cooldown_steps: int = setting(5, "experience", "The pause after a reset.", unit="steps", ge=0)
    stuck_max_resets: int = setting(3, "experience", "The most resets in one session.", unit="resets", ge=1)

    approval_mode: Literal["manual", "balanced", "autonomous"] = setting(
        "balanced", "trust", "Which of an agent's writes wait for you: all, the risky ones, or none."
    )
    approval_queue_size: int = setting(
        100, "trust", "How many writes may wait before more are refused.", unit="writes", ge=1
    )
    approval_ask_in_turn: bool = setting(
        False, "trust", "When an agent's write must wait, ask you at once, if the host can."
    )
    approval_asks_per_hour: int = setting(
        5, "trust", "How often you are asked in the turn. Further writes wait in the queue.", unit="questions", ge=1
    )
    guard_exempt_rules: Annotated[tuple[str, ...], NoDecode, COMMAS] = setting(
        (), "trust", "Rules of the injection guard that are not applied."
    )

    learning_enabled: bool = setting(True, "learning", "Let `evolve` run, by hand or on the schedule.")
    extraction_enabled: bool = setting(True, "learning", "Make memories of what you say in conversations.")
    scenes_enabled: bool = setting(True, "learning", "Group memories into scenes.")
    persona_enabled: bool = setting(True, "learning", "Assemble a persona from your own statements.")
    schedule_enabled: bool = setting(True, "learning", "Let the service learn by itself.")
    review_every_turns: int = setting(
        5, "learning", "How many substantive prompts in a session start a review.", unit="turns", ge=1
    )
    idle_after_s: int = setting(300, "learning", "The pause after which the service tidies up.", unit="seconds", ge=10)
    nightly_hour: int = setting(3, "learning", "When the full run is due, in local time.", unit="hour", ge=0, le=23)

    llm_provider: Literal["none", "openai", "host"] = setting(
        "none", "llm", "Who helps with learning: nobody, an OpenAI-compatible endpoint, or the host's own model."
    )
    llm_url: Annotated[str, AfterValidator(_endpoint)] = setting(
        "",
        "llm",
        "The endpoint, such as http://127.0.0.1:8080/v1. Its key goes in the variable HARKBACK_LLM_API_KEY.",
    )
    llm_model: str = setting("", "llm", "The name of the endpoint's model.")
    llm_timeout_s: float = setting(60, "llm", "How long one call may take.", unit="seconds", gt=0, le=600)
    llm_interval_s: float = setting(2, "llm", "The least time between two calls.", unit="seconds", ge=0, le=60)
    llm_max_calls: int = setting(20, "llm", "The most calls in one run. The rules do the rest.", unit="calls", ge=1)

    skills_enabled: bool = setting(True, "skills", "Let learning and the agent propose skills.")
    skills_publish: bool = setting(True, "skills", "Copy active skills into the connected hosts' skills folders.")
    skills_min_lessons: int = setting(
        3, "skills", "How many lessons and decisions on one topic make a skill.", unit="memories", ge=2
    )
    curator_enabled: bool = setting(True, "skills", "Let scheduled runs move unused skills to stale and archived.")
    curator_stale_days: int = setting(30, "skills", "How long a skill is unused before it is stale.", unit="days", ge=1)
    curator_archive_days: int = setting(
        60, "skills", "How long a skill stays stale before it is archived.", unit="days", ge=1
    )

    service_port: int = setting(
        0, "service", "The port on 127.0.0.1, from the next start on. 0 means any free one.", ge=0, le=65535
    )
    service_idle_minutes: float = setting(
        120, "service", "The service exits after this long without a request. 0 means never.", unit="minutes", ge=0
    )

    upkeep_enabled: bool = setting(True, "upkeep", "Let memories decay, expire and be consolidated.")
    upkeep_mode: Literal["manual", "suggest", "tidy"] = setting(
        "suggest",
        "upkeep",
        "Duplicates, conflicts and cold memories: leave them, suggest what to do, or tidy the agent's own.",
    )
    upkeep_half_life_days: int = setting(
        180,
        "upkeep",
        "How soon an agent's unused note loses half its confidence. Other kinds are scaled from it. 0 means never.",
        unit="days",
        ge=0,
        le=36_500,
    )
    upkeep_budget: int = setting(
        2000,
        "upkeep",
        "How many of an agent's own memories a project keeps active. The coldest are archived. 0 means no limit.",
        unit="memories",
        ge=0,
    )
    transcript_retention_days: int = setting(
        0, "upkeep", "When captured turns are archived. 0 means never.", unit="days", ge=0, le=36_500
    )
    staleness_enabled: bool = setting(True, "upkeep", "Mark memories that name a file since removed from the project.")

    channels: Annotated[tuple[Channel, ...], NoDecode, COMMAS] = setting(
        ("keyword", "bigram", "vector"), "ranking", "The channels that find candidates.", min_length=1
    )
    ranking: Literal["model", "weighted-rrf", "rrf"] = setting(
        "model", "ranking", "What gives the final order. The two kinds of RRF are there to compare with."
    )
    boosts: Annotated[tuple[Boost, ...], NoDecode, COMMAS] = setting(
        ("neighbours", "session", "speaker", "time", "priors", "newer"), "ranking", "What counts beside the text."
    )

    @property
    def model_folder(self) -> Path:
        """A compiled model serves one runtime, so each has its own folder."""
        folder = Path(self.model_cache).expanduser() if self.model_cache else cache_folder() / "models"
        return folder / ONNX_FOLDER if self.runtime == "onnxruntime" else folder


def cache_folder() -> Path:
    return platformdirs.user_cache_path("harkback", appauthor=False)


def read_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        advice = "Each line is name = value. Text goes in quotes, and a path with backslashes in single ones."
        raise SettingsError(f"{path} cannot be read: {error}. {advice}") from None
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error}") from None


class LiveSettings:
    """A store's settings, read again whenever its file changes."""

    def __init__(self, home: Path, arguments: dict[str, Any]) -> None:
        self.path = home / FILE_NAME
        self.arguments = arguments
        self.trouble: str | None = None
        """Why the file, as it now is, cannot be used."""
        self._stamp = self._read_stamp()
        self._settings = self.validate(self.written())

    def __call__(self) -> Settings:
        if (stamp := self._read_stamp()) != self._stamp:
            try:
                self._settings, self.trouble = self.validate(self.written()), None
            except SettingsError as error:
                # The edit may have been meant to switch these off.
                self._settings = self._settings.model_copy(update={"capture_enabled": False, "learning_enabled": False})
                self.trouble = str(error)
                log.warning("Capture and learning are off, and the other settings stay as they were. %s", error)
            self._stamp = stamp
        return self._settings

    def written(self) -> dict[str, Any]:
        return read_file(self.path)

    def validate(self, written: dict[str, Any]) -> Settings:
        """The settings that a file with these values would give."""
        values = written | EnvSettingsSource(Settings)() | self.arguments
        # `harkback config` prints its groups in brackets, which invites sections.
        if section := next((name for name, value in written.items() if isinstance(value, dict)), None):
            raise SettingsError(f"{self.path} takes no sections. Delete [{section}], and keep the lines below it.")
        if unknown := [name for name in values if name not in Settings.model_fields]:
            raise SettingsError(
                f"{unknown[0]} is not a setting. Check {self.path}; `harkback config --all` lists them."
            )
        try:
            return Settings(**values)
        except ValidationError as error:
            raise SettingsError(f"{describe(error)}. Check {self.path} and the HARKBACK_* variables.") from None

    def _read_stamp(self) -> tuple[int, int, int] | None:
        try:
            stat = self.path.stat()
        except OSError:
            return None
        return stat.st_mtime_ns, stat.st_size, stat.st_ino
