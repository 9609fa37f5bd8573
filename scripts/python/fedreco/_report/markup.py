"""HTML in which every plain string is escaped."""

import base64
import html
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1240px; margin: auto;
       padding: 0 1em 3em }
h1 { font-size: 1.5em; overflow-wrap: anywhere } h2 { border-bottom: 1px solid #ccd3dc; margin-top: 1.6em }
nav a { margin-right: 1em; white-space: nowrap; display: inline-block }
.row { display: flex; flex-wrap: wrap; gap: .5em 2em; align-items: start }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)); gap: .6em }
figure { margin: .4em 0 } img { width: 100% } figcaption { font-size: .8em; color: #505a68; white-space: pre-line }
.scroll { overflow-x: auto } table { border-collapse: collapse; margin: .5em 0 }
th, td { padding: .15em .7em; text-align: left; border-bottom: 1px solid #e4e8ed; white-space: pre-wrap }
td.number { text-align: right; font-variant-numeric: tabular-nums }
.warning { background: #fff4d6; border-left: 4px solid #d99a00; padding: .5em .8em }
"""
_ROWS_SHOWN = 25
_ROWS_LISTED = 5000


@dataclass
class Html:
    text: str


Content = Html | str


def join(parts: Iterable[Content]) -> Html:
    return Html("".join(part.text if isinstance(part, Html) else html.escape(part) for part in parts))


def tag(element: str, *content: Content, **attributes: str) -> Html:
    """Write `class_` for the attribute `class`: a trailing underscore is removed from each name."""
    listed = "".join(f' {name.rstrip("_")}="{html.escape(value)}"' for name, value in attributes.items())
    return Html(f"<{element}{listed}>" + ("" if element == "img" else f"{join(content).text}</{element}>"))


def cell(value: object) -> Html:
    if isinstance(value, (int, float)):
        return tag("td", f"{value:,}" if isinstance(value, int) else f"{value:,.3f}", class_="number")
    return tag("td", "" if value is None else str(value))


def table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> Html:
    """A long table shows its first rows, and the reader can unfold the rest."""

    def part(some: Sequence[Sequence[object]]) -> Html:
        lines = [tag("tr", *(tag("th", head) for head in heads)), *(tag("tr", *map(cell, row)) for row in some)]
        return tag("div", tag("table", *lines), class_="scroll")

    if len(rows) <= _ROWS_SHOWN:
        return part(rows)
    rest = rows[_ROWS_SHOWN:_ROWS_LISTED]
    more = f"{len(rest):,} more" + (f", of {len(rows):,} in all" if len(rows) > _ROWS_LISTED else "")
    return tag("div", part(rows[:_ROWS_SHOWN]), tag("details", tag("summary", more), part(rest)))


def picture(figure: Any, title: str, caption: str = "") -> Html:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=130)
    image = tag("img", src="data:image/png;base64," + base64.b64encode(data.getvalue()).decode(), alt=title)
    return tag("figure", image, tag("figcaption", caption))


def document(title: str, *body: Content) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><style>{STYLE}</style>'
    )
    return "<!DOCTYPE html>" + tag("html", tag("head", head, tag("title", title)), tag("body", *body), lang="en").text
