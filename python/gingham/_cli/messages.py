"""Turns the library's errors and warnings into single lines that speak of flags."""

import os
import shlex
import sys
import warnings
from typing import Any

import click

from gingham._data.values import TRANSACTIONS_HINT
from gingham._util.errors import LimitError, parts_of
from gingham._util.wording import Message, Parameter, flatten

# What to say in place of advice that only a Python program can follow.
_FOR_FILES: dict[str, Message] = {
    TRANSACTIONS_HINT: ("for lists of items, use ", Parameter("format", "fimi"))
}


def note(message: str) -> None:
    """Nobody may be reading stderr any more, which is no reason to lose a result."""
    try:
        click.echo(message, err=True)
    except OSError:
        # Or Python would fail on what is still unwritten, as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def is_terminal() -> bool:
    """Whether progress bars would be seen."""
    return sys.stderr is not None and sys.stderr.isatty()


class Command(click.Command):
    """A command whose failures are one line on stderr."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.context_settings["help_option_names"] = ["-h", "--help"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            # Without a context, click leaves out its three lines of usage.
            raise click.UsageError(error.format_message()) from None

    def invoke(self, ctx: click.Context) -> Any:
        def show(message: Warning | str, *_: object, **__: object) -> None:
            note(f"Warning: {self._describe(message)}")

        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = show
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly, as `| head` expects.
            except OSError as error:
                problem = f"{error.filename!r}: {error.strerror}" if error.filename else str(error)
                raise click.ClickException(problem) from None
            except (ValueError, TypeError, LimitError, MemoryError, ImportError) as error:
                raise click.ClickException(self._describe(error) or "out of memory") from None

    def _describe(self, problem: BaseException | str) -> str:
        options = {each.name: each for each in self.params if isinstance(each, click.Option)}
        parts = flatten(tuple(_FOR_FILES.get(str(part), part) for part in parts_of(problem)))
        words = (
            _as_flag(part, options[part.name])
            if isinstance(part, Parameter) and part.name in options
            else str(part)
            for part in parts
        )
        return " ".join("".join(words).splitlines())


def _as_flag(parameter: Parameter, option: click.Option) -> str:
    flag = (option.secondary_opts if parameter.value is False else option.opts)[-1]
    if not parameter.has_value or parameter.value is ... or option.is_flag:
        return flag
    word = "none" if parameter.value is None else parameter.format_value()
    # Bare, a decimal mark would read as the sentence's own.
    return f"{flag} {shlex.quote(word) if word[:1].isalnum() else repr(word)}"
