"""The templates, and the policy that lets a browser load nothing but the page itself."""

import base64
import hashlib
import re
from urllib.parse import urlencode

from jinja2 import PackageLoader
from markupsafe import Markup

from monitor.charts.svg import environment, svg_address
from monitor.records import wording
from monitor.records.series import SeriesKey
from monitor.status import sentences
from monitor.status.figures import FIGURES
from monitor.status.notes import current_notes
from monitor.status.spells import spells_of
from monitor.status.standing import Answer, Standing
from monitor.today import words as today_words
from monitor.verification.scores.bootstrap import MIN_FLARE_DAYS
from monitor.web import grid, highlights

_templates = environment(PackageLoader("monitor.web"))
_SHEETS = ("plot.css", "page.css", "today.css", "report.css")
_STYLE = "".join(_templates.get_template(name).render() for name in _SHEETS)
_SCRIPT = _templates.get_template("live.js").render()
# Matches a date in running text. The named elements are skipped, as they cannot hold another.
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b(?=[^<>]*<(?!/(?:title|text|time|option)>))")


def _allowing(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


POLICY = (
    f"default-src 'none'; style-src {_allowing(_STYLE)}; script-src {_allowing(_SCRIPT)}; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'self'"
)


def query(key: SeriesKey, **more: str) -> str:
    return urlencode({**key._asdict(), **more})


def _shape(name: str) -> str:
    """The id of the icon for an answer, its slug or a standing."""
    if name in tuple(Standing):
        return Standing(name).answer.slug
    return Answer(name).slug if name in tuple(Answer) else name


def anchor(named: object) -> str:
    """An element's id for a model or a series, whatever characters its name holds."""
    return "at-" + hashlib.sha256(repr(named).encode()).hexdigest()[:12]


_templates.globals["words"] = today_words
_templates.filters |= {
    each.__name__: each
    for each in (
        *(wording.percent, wording.points, wording.number, wording.plural, wording.ago),
        *(wording.exact_percent, query, anchor),
        *(highlights.highlights, grid.kind_of, grid.history_skill, spells_of, wording.listed),
        *(current_notes, highlights.remarks, svg_address),
    )
}
_templates.globals |= {"sentences": sentences, "FIGURES": FIGURES}
_templates.globals |= {"shape": _shape, "MIN_FLARE_DAYS": MIN_FLARE_DAYS}


def compile_pages() -> None:
    """So that the first visitor does not wait for it."""
    for name in _templates.list_templates(["html"]):
        _templates.get_template(name)


def render(template: str, **values: object) -> str:
    """Each date is marked as one, which keeps it from breaking across lines."""
    own = {"style": Markup(_STYLE), "script": Markup(_SCRIPT), "policy": POLICY}
    return _DATE.sub(r"<time>\g<0></time>", _templates.get_template(template).render(values | own))
