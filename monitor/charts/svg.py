"""Charts as an image that stands alone, for a paper or a notebook."""

import re
from collections.abc import Callable
from functools import cache
from urllib.parse import quote

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from monitor.charts.plot import Plot


def svg_file(*plots: Plot, subject: str = "") -> str:
    """The text of an SVG file with the charts side by side. `subject` says what they are of."""
    text = _own().get_template("plots.svg").render(plots=plots, subject=subject, style=_style())
    return re.sub(r"[\ufffe\uffff]", "\N{REPLACEMENT CHARACTER}", text)  # which XML cannot hold


def svg_address(plot: Plot, subject: str = "") -> str:
    """The same as a link that holds the file, for a page that has no service behind it."""
    return "data:image/svg+xml," + quote(svg_file(plot, subject=subject), safe=" ,=:/;()")


def environment(*loaders: BaseLoader) -> Environment:
    """For templates that draw charts."""
    templates = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("monitor.charts")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["scale"] = _scale
    return templates


_own = cache(environment)


def _scale(size: int | None) -> Callable[[float], str]:
    return lambda percent: f"{percent * size / 100:.1f}" if size else f"{round(percent, 2):g}%"


@cache
def _style() -> Markup:
    """The light theme with its colours written out, as programs that lack CSS variables need."""
    themes, rules = _own().get_template("plot.css").render().split("\n.plot", 1)
    light = dict(reversed(re.findall(r"(--\w+): (#\w+)", themes)))
    return Markup(".plot" + re.sub(r"var\((--\w+)\)", lambda found: light[found[1]], rules))
