"""The sections of the page."""

from collections.abc import Callable, Iterable
from typing import Any

from .._folder import notices_of
from . import plots
from .channels import DEAD_MEDIAN, HOT_FACTOR, HOT_MARGIN, find_suspects
from .event import event_parts
from .markup import Html, document, picture, table, tag
from .spectra import REMARKS, SECTIONS, Spectrum
from .tally import Tally

NO_FED = 0xFFFF


class Page:
    def __init__(self, own: Tally, reference: Tally | None) -> None:
        self.own, self.reference = own, reference
        self.both = [own, reference] if reference else [own]

    def html(self, event: int | None) -> str:
        sections = {
            "Summary": self.summary(),
            "Event": [] if event is None else event_parts(self.own.file, event),
            "Occupancy": self.occupancy(),
            **{title: self.spectra(spectra, REMARKS.get(title)) for title, spectra in SECTIONS.items()},
            "HCAL pulses": self.pulses(),
            "Errors": self.errors(),
            "Dead and hot channels": self.suspects(),
            "Time per step": self.timing(),
            "Provenance": self.provenance(),
        }
        shown = [(title, title.lower().replace(" ", "-"), parts) for title, parts in sections.items() if parts]
        heading = f"fedreco report: {self.own.file.path}"
        return document(
            heading,
            tag("h1", heading),
            tag("p", f"Reference: {self.reference.file.path}") if self.reference else "",
            tag("nav", *(tag("a", title, href=f"#{anchor}") for title, anchor, _ in shown)),
            *(tag("section", tag("h2", title), *parts, id=anchor) for title, anchor, parts in shown),
        )

    def heads(self, *names: str) -> list[str]:
        return [*names, "Reference"] if self.reference else list(names)

    def keys(self, of: Callable[[Tally], Iterable[Any]]) -> list[Any]:
        return list(dict.fromkeys(key for tally in self.both for key in of(tally)))

    def summary(self) -> list[Html]:
        runs = [[str(run), *(tally.runs[run] for tally in self.both)] for run in sorted(self.keys(lambda t: t.runs))]
        rows = [[name, *(tally.rows.get(name) for tally in self.both)] for name in self.keys(lambda t: t.rows)]
        steps = [[step, counts[0], counts[1], counts[2]] for step, counts in self.own.statuses.items()]
        runs.append(["all", *(tally.file.events for tally in self.both)])
        if any(tally.skim.selections for tally in self.both):
            runs.append(["selected", *(tally.selected for tally in self.both)])
        tables = (
            table(self.heads("Run", "Events"), runs),
            table(["Step", "Events done", "Without data", "Given up"], steps),
            table(self.heads("Collection", "Rows"), rows),
        )
        return [*(tag("p", text, class_="warning") for text in self.warnings()), tag("div", *tables, class_="row")]

    def warnings(self) -> list[str]:
        found = notices_of(self.own.file)
        found += [f"The reference: {text}" for text in notices_of(self.reference.file)] if self.reference else []
        found += skim_notices(self.own)
        found += [f"The reference: {text}" for text in skim_notices(self.reference)] if self.reference else []
        inputs = self.own.json_attribute("inputs", list)
        if skipped := sum("error" in item for item in inputs):
            found.append(f"{skipped} of {len(inputs)} inputs were skipped. The section Provenance says why.")
        if builtin := [name for (name, _), entry in conditions_of(self.own).items() if entry.get("builtin")]:
            found.append(
                f"{len(builtin)} conditions tables are the built-in ones: see the section Provenance. They are exact "
                "for events from 'fedreco simulate'. For CMS's events, energies and positions are only nominal."
            )
        if self.reference and self.reference.runs != self.own.runs:
            found.append("The reference has different events, so some differences are statistical.")
        return found

    def occupancy(self) -> list[Html]:
        parts = []
        for name, own in self.own.occupancies.items():
            if not own.hits.any():
                parts.append(tag("p", f"{name}: no row of {own.source} belongs to a known channel of this detector."))
                continue
            events = self.own.selected
            caption = f"{name}: rows of {own.source} per event. Grey areas have no rows."
            if own.grid.parts:
                caption += " Each cell is a ROC, placed by the rows and columns of its module."
            parts.append(picture(plots.occupancy_figure(own.grid, own.hits / events), f"{name} occupancy", caption))
            earlier = self.reference.occupancies.get(name) if self.reference else None
            if self.reference and earlier and earlier.source == own.source:
                what, sums = ("energy", (own.energy, earlier.energy))
                if not own.energy.any():
                    what, sums = "occupancy", (own.hits, earlier.hits)
                if (sums[0] == sums[1]).all():
                    parts.append(tag("p", f"{name}: every channel has the same {what} as in the reference."))
                    continue
                figure = plots.ratio_figure(own.grid, sums[0] / events, sums[1] / self.reference.selected)
                caption = f"{name}: {what} per event, divided by that of the reference."
                parts.append(picture(figure, f"{name} {what} ratio", caption))
        return parts

    def spectra(self, spectra: list[Spectrum], remark: str | None) -> list[Html]:
        figures = []
        for spectrum in spectra:
            own = self.own.histograms.get(spectrum)
            if own is None or not any(tally.histograms.get(spectrum, own).has_rows for tally in self.both):
                continue
            caption, overlay = own.summary(), None
            if self.reference and (earlier := self.reference.histograms.get(spectrum)):
                caption, overlay = f"{caption}\nReference: {earlier.summary()}", (earlier, self.reference.selected)
            figures.append(picture(plots.spectrum_figure(own, self.own.selected, overlay), spectrum.title, caption))
        return [*([tag("p", remark)] if remark else []), tag("div", *figures, class_="grid")] if figures else []

    def pulses(self) -> list[Html]:
        pulses = self.own.pulses()
        caption = (
            "The mean charge in each sample, pedestal included, by the chip's nominal table. That table is for a QIE11 "
            "without a shunt, and for a QIE8 outside HF. On the right, each labelled channel is a line."
        )
        return [picture(pulses.figure(), "HCAL charge by channel and sample", caption)] if pulses.sums else []

    def errors(self) -> list[Html]:
        kept = self.own.error_collections
        keys = sorted(self.keys(lambda tally: tally.errors), key=lambda key: (-self.own.errors[key], key))
        if not keys:
            return [tag("p", f"There is no record in {', '.join(kept)}." if kept else "No error records were kept.")]
        rows = [
            [key[0], "none" if key[1] == NO_FED else str(key[1]), key[2], self.own.events_with_error[key]]
            + [tally.errors[key] for tally in self.both]
            for key in keys
        ]
        return [table(self.heads("Collection", "FED", "Type", "Events", "Records"), rows)]

    def suspects(self) -> list[Html]:
        totals, rows = [], []
        for name, occupancy in self.own.occupancies.items():
            if self.own.skim.has_cut(occupancy.source):
                continue  # A channel whose hits all fail the cut is not dead.
            suspects, judged = find_suspects(occupancy)
            dead = sum(suspect.state == "dead" for suspect in suspects)
            totals.append([name, judged, dead, len(suspects) - dead])
            rows += [[name, found.label, found.state, found.hits, f"{found.median:g}"] for found in suspects]
        rule = (
            "Each channel's number of hits is compared with the median of its ring around the beam. A channel is dead "
            f"if it has no hit although the median is {DEAD_MEDIAN} or more. It is hot if it has more hits than "
            f"{HOT_FACTOR} times the median plus {HOT_MARGIN}. With few events, the median is too low to find most "
            "dead channels. A collection with a cut is not tested."
        )
        parts = [tag("p", rule), table(["Detector", "Channels tested for being dead", "Dead", "Hot"], totals)]
        return parts + [table(["Detector", "Channel", "State", "Hits", "Ring's median"], rows)] if rows else parts

    def timing(self) -> list[Html]:
        def milliseconds(tally: Tally) -> dict[str, float]:
            timing = tally.json_attribute("timing", dict)
            events = timing.get("events")
            return {step: 1e3 * seconds / events for step, seconds in timing["seconds"].items()} if events else {}

        if not milliseconds(self.own):
            return [tag("p", "This file records no times.")]
        rows = [[step, *(milliseconds(tally).get(step) for tally in self.both)] for step in self.keys(milliseconds)]
        note = tag("p", "The times are summed over ranks and threads.")
        return [note, table(self.heads("Step", "ms per event"), rows)]

    def provenance(self) -> list[Html]:
        def settings(tally: Tally) -> dict[str, str]:
            attributes = tally.file.attributes
            lines = [line.partition(" = ") for line in attributes.get("configuration", "").splitlines()]
            shown = "fedreco_version", "build", "lumi_mask", "pick", "eras", "stand_ins", "left_out"
            named = {name: attributes[name] for name in shown if name in attributes}
            return named | {key: value for key, _, value in lines}

        def tables(tally: Tally) -> dict[str, str]:
            return {
                f"{name}, runs {runs}": f"{entry.get('source')} ({entry.get('content_id')})"
                for (name, runs), entry in conditions_of(tally).items()
            }

        inputs = [
            [item.get("path"), item.get("events_taken", item.get("events")), item.get("content_id"), item.get("error")]
            for item in self.own.json_attribute("inputs", list)
        ]
        parts = [table(["Input", "Events taken", "Content id", "Skipped because"], inputs)]
        for head, of in (["Conditions", "Source"], tables), (["Setting", "Value"], settings):
            found = [of(tally) for tally in self.both]
            rows = [[key, *(values.get(key) for values in found)] for key in self.keys(of)]
            rows.sort(key=lambda row: bool(row[1] == row[-1]))  # What has changed comes first.
            parts.append(table(self.heads(*head), rows))
        return parts


def skim_notices(tally: Tally) -> list[str]:
    skim, found = tally.skim, []
    if skim.selections:
        found.append(
            f"This is a skim of {tally.selected:,} of {tally.file.events:,} events, "
            f"by {' and '.join(skim.selections)}. The plots are per selected event."
        )
    if skim.cuts:
        found.append(f"Only the rows with {' and '.join(skim.cuts)} were kept.")
    if skim.columns:
        found.append(f"Only some columns of {', '.join(skim.columns)} were kept, so what needs the others is left out.")
    return found


def conditions_of(tally: Tally) -> dict[tuple[str, str], dict[str, Any]]:
    entries = tally.json_attribute("conditions", dict).get("tables", [])
    return {(entry.get("table"), entry.get("runs")): entry for entry in entries}
