"""Costs as short text, for the terminal and the page."""

from graphmine.analyses.costs.calls import Span
from graphmine.analyses.costs.ledger import Cost, Ledger, Total, add_totals
from graphmine.text import plural

HEADINGS = {"flops": "FLOPs", "parameters": "parameters", "bytes": "bytes", "seconds": "time"}
_COUNTS = ("", "k", "M", "G", "T", "P", "E")
_UNITS = {"bytes": tuple(f" {each}B" for each in _COUNTS), "seconds": (" ns", " µs", " ms", " s")}


def format_figure(figure: Cost, column: str) -> str:
    """Return a figure of a column of `HEADINGS` in three digits. `cost_notes` explains its marks.

    >>> format_figure(Cost(1_310_720), "flops"), format_figure(Cost(0.0841, True), "seconds")
    ('1.31M', '≥84.1 ms')
    >>> format_figure(Cost(999_900), "bytes"), format_figure(Cost(0, partial=True), "flops")
    ('1 MB', '?')
    >>> format_figure(Cost(2024, varies=Span(8, 24, 2000, 2000)), "flops")
    '8–24 + 2k/turn'
    """
    if not figure.value:
        return "?" if figure.partial else "0"

    def between(least: float, most: float) -> str:
        return "–".join(dict.fromkeys(_three_digits(each, column) for each in (least, most)))

    span = figure.varies or Span(figure.value, figure.value)
    parts = [between(span.least, span.most)] * bool(span.most)
    parts += [f"{between(*span[2:])}/turn"] * bool(span.most_per_turn)
    return "≥" * figure.partial + " + ".join(parts)


def _three_digits(amount: float, column: str) -> str:
    if not amount:
        return "0"
    amount = min(amount, 1e99)
    amount = amount * 1e9 if column == "seconds" else max(round(amount), 1)  # a mean has fractions
    value = float(f"{amount:.3g}")
    units = _UNITS.get(column, _COUNTS)
    power = sum(value >= 1000**each for each in range(1, len(units)))
    return f"{value / 1000**power:g}{units[power]}"


def format_share(figure: Cost, whole: Cost) -> str:
    """Return a figure's share of the whole, or nothing unless both are exact and above 0.

    >>> [format_share(Cost(part), Cost(1000)) for part in (0, 1, 250, 999)]
    ['', '<1%', '25%', '>99%']
    """
    if not (figure.exact and whole.exact):
        return ""
    share = figure.value / whole.value
    return "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def figures(total: Total) -> dict[str, Cost]:
    """Return the figures by column: without a profile, there are no seconds."""
    return {column: each for column, each in total._asdict().items() if each is not None}


def cost_notes(*ledgers: Ledger) -> list[str]:
    """Return the lines that go with any figures: the whole, the profile's match and the marks."""
    whole = figures(add_totals(ledger.whole for ledger in ledgers))
    parts = [f"{HEADINGS[column]} {format_figure(each, column)}" for column, each in whole.items()]
    notes = [f"In all, per step: {', '.join(parts)}."]
    for timing in filter(None, (ledger.timing for ledger in ledgers)):
        share = min(timing.matched, 0.999) if timing.matched < 1 else 1
        steps = plural(timing.steps, "step")
        notes.append(f"The profile has {steps}; {share:.1%} of its time matched operators.")
    if any(each.partial for each in whole.values()):
        notes.append("≥: some parts are unknown, so that column has no shares. ?: all are.")
    if any(each.varies for each in whole.values()):
        notes.append("A range depends on the branches taken, and /turn is one turn of each loop.")
    return notes
