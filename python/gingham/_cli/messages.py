"""Turns the library's errors and warnings into single lines that speak of flags."""

import os
import re
import sys
import warnings
from typing import Any

import click

from gingham._errors import LimitError
from gingham._values import TRANSACTIONS_HINT

# Quoted text is the user's own, so it is matched first and left as it is.
_PARAMETER = re.compile(
    r"""'[^']*'|"[^"]*"|\b(?P<name>[a-z_]+)(?:=(?P<value>"[^"]*"|\w+|\[\.+\]))?"""
)


def note(message: str) -> None:
    """Nobody may be reading stderr any more, which is no reason to lose a result."""
    try:
        click.echo(message, err=True)
    except OSError:
        # Or Python would fail on what is still unwritten, as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def is_watched() -> bool:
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
            note(f"Warning: {self._reword(message)}")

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
                raise click.ClickException(self._reword(error) or "out of memory") from None

    def _reword(self, message: object) -> str:
        options = {
            option.name: option for option in self.params if isinstance(option, click.Option)
        }

        def as_flag(match: re.Match[str]) -> str:
            option, value = options.get(match["name"]), match["value"]
            if option is None or (value is None and "_" not in match["name"]):
                return match[0]
            flag = (option.secondary_opts if value == "False" else option.opts)[-1]
            if value in (None, "[...]") or option.is_flag:
                return flag
            word = value.strip('"').lower()
            return f"{flag} {word if word[:1].isalnum() else repr(word)}"

        text = str(message).replace(TRANSACTIONS_HINT, 'for lists of items, use format="fimi"')
        return " ".join(_PARAMETER.sub(as_flag, text).splitlines())
