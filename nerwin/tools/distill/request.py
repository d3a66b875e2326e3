"""What a run of `distill` is asked to do, checked as far as is possible before anything is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from nerwin.errors import ConfigError
from nerwin.io.documents import InputOptions
from nerwin.io.input_files import find_files
from nerwin.tools.distill.span_teacher import SpanFunction

MOST_GOLD_WEIGHT = 1000
MOST_TEACHER_EPOCHS = 100


@dataclass(frozen=True)
class Request:
    text: Sequence[str]
    teacher: str | SpanFunction | None = None
    reading: InputOptions = field(default_factory=InputOptions)
    max_tokens: int | None = None
    gold: Sequence[str] = ()
    dev: Sequence[str] = ()
    gold_weight: float | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # new names for the teacher's types
    teacher_epochs: int | None = None
    cache_key: str | None = None  # names a function's answers in the cache

    def __post_init__(self) -> None:
        self.reading.check()
        if self.teacher is None and not self.gold:
            raise ConfigError(
                "give --gold, on which a teacher is then fine-tuned, or a --teacher that tags your types"
            )
        if self.max_tokens is not None and self.max_tokens < 1:
            raise ConfigError(f"--max-tokens must be 1 or more, not {self.max_tokens}")
        if self.gold_weight is not None and not 1 <= self.gold_weight <= MOST_GOLD_WEIGHT:
            raise ConfigError(f"--gold-weight must be from 1 to {MOST_GOLD_WEIGHT}, not {self.gold_weight:g}")
        if self.teacher_epochs is not None and not 1 <= self.teacher_epochs <= MOST_TEACHER_EPOCHS:
            raise ConfigError(
                f"--teacher-epochs must be from 1 to {MOST_TEACHER_EPOCHS}, not {self.teacher_epochs}"
            )
        if (self.dev or self.gold_weight) and not self.gold:
            raise ConfigError("--dev and --gold-weight go with --gold; to score a model, run eval")
        if self.cache_key is not None and not callable(self.teacher):
            raise ConfigError("cache_key goes with a teacher that is a function; others are always cached")
        self.reading.have_fields(find_files(self.text))
