"""Reads fedreco's output files. Names that start with an underscore are internal."""

from ._errors import IncompleteWarning, InputError
from ._output import Output, open

__all__ = ["IncompleteWarning", "InputError", "Output", "open"]
