"""Terminal output: progress, tables and lists."""

import os
import sys
import time
import webbrowser
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich import progress
from rich.console import Console
from rich.table import Table


def track_progress(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    """Yield `items` while showing a transient progress bar. If stderr is not a terminal, print a line every 5 s."""
    if sys.stderr.isatty():
        yield from progress.track(items, description, total, console=Console(stderr=True), transient=True)
        return
    last_report_s = time.monotonic()
    for done_count, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_report_s > 5:
            print(f"{description}: {done_count} of {total}", file=sys.stderr)
            last_report_s = time.monotonic()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*row)
    _print_plain_table(table)


def print_list(title: str, lines: Sequence[str]) -> None:
    if not lines:
        return
    bullets = Table.grid()
    bullets.add_column(no_wrap=True)
    bullets.add_column(overflow="fold")
    for line in lines:
        bullets.add_row("  - ", line)
    print(f"\n{title}")
    _print_plain_table(bullets)


def open_in_browser(path: Path) -> None:
    """Open `path` in the default browser, but only in an interactive desktop session."""
    if sys.stdout.isatty() and (sys.platform != "linux" or os.environ.get("DISPLAY")):
        webbrowser.open(path.resolve().as_uri())


def _print_plain_table(table: Table) -> None:
    """Print `table` without interpreting rich markup in user text. Redirected output is neither wrapped nor padded."""
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)
    for line in console.render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip())
