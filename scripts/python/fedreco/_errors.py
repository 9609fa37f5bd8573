import sys
from collections.abc import Callable
from typing import NoReturn


class InputError(ValueError):
    """A file that is missing, damaged or of the wrong kind. The message names it."""


class IncompleteWarning(UserWarning):
    """An output lacks some of its campaign's events, or the tracks of events that were given up."""


def run_as_program(main: Callable[[list[str]], None]) -> NoReturn:
    """Runs `main` and exits with fedreco's exit codes. The fedreco executable shows the message on stderr."""
    try:
        main(sys.argv[1:])
    except (InputError, OSError) as error:
        sys.stderr.buffer.write(str(error).encode(errors="surrogateescape"))
        sys.exit(2 if isinstance(error, InputError) else 1)
    sys.exit(0)
