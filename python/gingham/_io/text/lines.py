"""Takes the first lines of a text, and cuts lines into cells."""

import csv
from collections.abc import Iterable, Iterator

# The layout is judged on the first lines: at least this many, and this many characters.
_HEAD_LINES = 20
_HEAD_CHARACTERS = 1 << 16
# Very long lines say enough in fewer, and empty ones must end somewhere.
_FEWEST_LINES, _MOST_CHARACTERS = 8, 1 << 19
_MOST_LINES, _MOST_SPARE = 1 << 18, 1 << 23


def take_head(lines: Iterator[str]) -> list[str]:
    head, n_filled, n_characters, n_spare = [], 0, 0, 0
    for line in lines:
        head.append(line)
        if any(map(str.isalnum, line)) and not line.startswith(("#", "!")):
            n_filled, n_characters = n_filled + 1, n_characters + len(line)
        else:
            n_spare += len(line)
        if (
            (n_filled >= _HEAD_LINES and n_characters >= _HEAD_CHARACTERS)
            or (n_filled >= _FEWEST_LINES and n_characters >= _MOST_CHARACTERS)
            or len(head) >= _MOST_LINES
            or n_spare >= _MOST_SPARE
        ):
            break
    return head


def split_lines(
    lines: Iterable[str], separator: str, *, strict: bool, start: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """The number of the line on which each row starts, and its cells. Empty lines are left out."""
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = start
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line = reader.line_num + start
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray quote or an endless cell ({error})") from None
