"""Writes the page to stdout. The arguments are the output, the reference and the event. The last two may be empty."""

import sys

from .._errors import run_as_program
from .._folder import open_source
from .event import find_event
from .page import Page
from .tally import Tally


def main(arguments: list[str]) -> None:
    path, reference_path, event = arguments
    file = open_source(path)
    reference = open_source(reference_path) if reference_path else None
    index = find_event(file, event) if event else None
    page = Page(Tally(file), Tally(reference) if reference else None)
    sys.stdout.buffer.write(page.html(index).encode(errors="replace"))
    sys.stdout.buffer.flush()


run_as_program(main)
