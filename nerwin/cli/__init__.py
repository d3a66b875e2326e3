"""The `nerwin` command. Each command's module parses, calls and prints, and imports the library late."""

import atexit
import errno
import gc
import os
import signal
import sys
from copy import copy
from typing import Any

import click

from nerwin import __version__
from nerwin.errors import NerwinError, suggest
from nerwin.tagging.blas import one_blas_thread
from nerwin.terminal import printable

COMMANDS = ("init", "check", "train", "tag", "eval", "tune", "distill", "info", "convert")
# An argument names a file, and so does an option with one of these words for its value.
_PATH_WORDS = {"FILE", "FOLDER", "MODEL", "CONFIG"}
_SIGNAL_EXIT_BASE = 128  # shells report an exit by signal N as 128 + N
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000  # nerwin makes many containers and no reference cycles


def _hide_notes_if(quiet: bool) -> None:
    if quiet:
        from nerwin.messages import hide_notes

        hide_notes()


def _quiet_option(**settings: Any) -> click.Option:
    explanation = "Hide progress and notes; errors and warnings still show."
    return click.Option(["-q", "--quiet"], is_flag=True, help=explanation, **settings)


def _takes_path(parameter: click.Parameter) -> bool:
    if parameter.type is not click.STRING:
        return False
    metavar = parameter.metavar or ""
    return isinstance(parameter, click.Argument) or not _PATH_WORDS.isdisjoint(metavar.split("_"))


def _with_common_features(command: click.Command) -> click.Command:
    """A copy of the command that takes --quiet, and has the shell complete its file names."""
    command = copy(command)
    quiet = _quiet_option(expose_value=False, callback=lambda _ctx, _option, wanted: _hide_notes_if(wanted))
    command.params = [*command.params, quiet]
    for parameter in filter(_takes_path, command.params):
        parameter.type = click.Path(readable=False)  # checks nothing: the readers have better messages
    return command


class Commands(click.Group):
    """Imports a command only when it is used, and turns errors into one line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from importlib import import_module

        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"nerwin.cli.{cmd_name}")
        return _with_common_features(module.command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"no command {args[0]!r}; {suggest(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        import logging

        from nerwin.messages import console

        ctx.with_resource(console())
        logger = logging.getLogger(__name__)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except NerwinError as error:
            logger.error(str(error))
            ctx.exit(error.exit_status)
        except click.UsageError as error:  # a glob can put any file's name into it
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except (OSError, MemoryError) as error:
            if not _is_closed_windows_pipe(error):
                logger.error(str(error) or "out of memory")
            sys.stdout = None  # otherwise Python would flush it at exit, and report the error again
            ctx.exit(1)


def _is_closed_windows_pipe(error: Exception) -> bool:
    return (
        os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    )


@click.group(cls=Commands, params=[_quiet_option()], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="nerwin")
def nerwin(quiet: bool) -> None:
    """Train a named-entity tagger on your corpus in seconds, and tag text with it.

    \b
    Example:
      nerwin train train.conll
      nerwin tag story.txt
    """
    _hide_notes_if(quiet)


def _unwind_on_signals() -> None:
    """Make `kill` and a closed terminal raise an exception, which removes a half-written output."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores it on purpose
            signal.signal(number, lambda received, _: sys.exit(_SIGNAL_EXIT_BASE + received))


def main() -> None:
    one_blas_thread.for_good()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares Python's exit a search of all objects for cycles
    _unwind_on_signals()
    if sys.stdout is None:
        sys.exit("error: standard output is closed")
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    nerwin(prog_name="nerwin")
