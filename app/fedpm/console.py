"""Results go to standard output, and messages to standard error. Users' text stays text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fedpm.wording import printable

results = Console(markup=False, highlight=False, emoji=False)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: object) -> Text:
    """Text that a terminal shows and does not obey."""
    return Text("\n".join(map(printable, str(text).split("\n"))))


def show(text: object = "") -> None:
    results.print(plain(text), soft_wrap=True)


def say(text: object) -> None:
    messages.print(plain(text), soft_wrap=True)


def show_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: Sequence[str] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for header in headers:
        table.add_column(header, justify="right" if header in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    results.print(table)
