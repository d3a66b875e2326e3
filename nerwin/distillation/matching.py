"""Lines a teacher's entity types up with those of the user's own corpus."""

from collections.abc import Mapping, Sequence

from nerwin.errors import ConfigError, excerpt, suggest
from nerwin.formats.reading import is_type_name

DROPPED = "O"


def student_types(teacher: Sequence[str], gold: Sequence[str] | None, names: Mapping[str, str]) -> list[str]:
    """The gold's types if there is gold: a type that it never labels would be taught two ways at once."""
    for old, new in names.items():
        if old not in teacher:
            raise ConfigError(f"--map: the teacher has no type {excerpt(old)}; {suggest(old, teacher)}")
        if not (new and is_type_name(new)):
            raise ConfigError(f"--map: {excerpt(new)} cannot be a type's name")
        if gold is not None and new not in (*gold, DROPPED):
            raise ConfigError(f"--map: the gold data has no type {excerpt(new)}; {suggest(new, gold)}")
    taught = taught_types(teacher, names)
    if not taught:
        raise ConfigError("--map: leaves the teacher with no type")
    if gold is not None and not taught & {*gold}:
        raise ConfigError(
            f"none of the teacher's types ({', '.join(teacher)}) is among the gold's ({', '.join(gold)}); "
            "pair them with --map TEACHER_TYPE=GOLD_TYPE"
        )
    return sorted(taught) if gold is None else list(gold)


def taught_types(teacher: Sequence[str], names: Mapping[str, str]) -> set[str]:
    return {names.get(name, name) for name in teacher} - {DROPPED}


def mismatches(taught: set[str], gold: Sequence[str]) -> list[str]:
    lines = []
    if spare := sorted(taught - {*gold}):
        lines.append(
            f"the gold data has no {', '.join(spare)}, so the teacher's labels of that kind are dropped; "
            f"rename one with --map {spare[0]}=GOLD_TYPE, or confirm with --map {spare[0]}={DROPPED}"
        )
    if lacking := [name for name in gold if name not in taught]:
        lines.append(f"the teacher has no {', '.join(lacking)}, so only the gold data teaches that")
    return lines
