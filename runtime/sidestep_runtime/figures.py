"""Stands in for matplotlib's windows, which a sandbox does not have."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from io import BytesIO
from typing import Any

from .channel import Channel
from .imports import when_imported
from .scope import Scope
from .testing import describe_error
from .testing.observer import relay

MAX_FIGURES = 40
DPI = 144
MAX_PIXELS = 2000


class Windows:
    def __init__(self) -> None:
        # Without one, as in a recording, figures are closed alike and not drawn.
        self.channel: Channel | None = None
        self.is_at_prompt: Callable[[], bool] = lambda: False
        self._has_own_backend = "MPLBACKEND" in os.environ
        self._count = 0

    def install(self, root: str) -> None:
        def unless_the_project(patch: Callable[[Any], None]) -> Callable[[Any], None]:
            is_own = Scope(root, []).in_workspace
            return lambda module: None if is_own(module.__file__) else patch(module)

        when_imported("matplotlib", unless_the_project(self._patch_use))
        when_imported("matplotlib.figure", unless_the_project(self._patch_figure))
        when_imported("matplotlib.pyplot", unless_the_project(self._patch_pyplot))

    def show_all(self, closes: bool) -> None:
        helpers = sys.modules.get("matplotlib._pylab_helpers")
        if not helpers:
            return
        for manager in sorted(helpers.Gcf.get_all_fig_managers(), key=lambda each: each.num):
            self.show(manager.canvas.figure)
        if closes:
            helpers.Gcf.destroy_all()

    def show(self, figure: Any) -> None:
        """One that stays open is sent again only if it looks different."""
        if not self.channel or self._count > MAX_FIGURES:
            return
        image = BytesIO()
        try:
            dpi = min(DPI, MAX_PIXELS / max(figure.get_size_inches()))
            figure.savefig(image, format="png", dpi=dpi, bbox_inches="tight")
        except Exception as error:
            return print(f"The figure cannot be drawn. {describe_error(error)}", file=sys.stderr)
        png = image.getvalue()
        if getattr(figure, "_sidestep_shown", None) == hash(png):
            return
        figure._sidestep_shown = hash(png)
        self._count += 1
        if self._count > MAX_FIGURES:
            return print(f"A run shows its first {MAX_FIGURES} figures only.", file=sys.stderr)
        self.channel.report({"type": "figure", "title": _title_of(figure)[:200]}, png)

    def _patch_use(self, matplotlib: Any) -> None:
        plain = matplotlib.use

        @wraps(plain)
        def use(backend: str, *args: Any, **kwargs: Any) -> None:
            """One with windows would fail here, and would close them as `show` does below."""
            if backend.lower().startswith(("gtk", "macosx", "qt", "tk", "wx")):
                return
            self._has_own_backend = True
            plain(backend, *args, **kwargs)

        matplotlib.use = use

    def _patch_figure(self, module: Any) -> None:
        @wraps(module.Figure.show)
        def show(figure: Any, warn: bool = True) -> None:
            self.show(figure)

        module.Figure.show = show

    def _patch_pyplot(self, pyplot: Any) -> None:
        @wraps(pyplot.show)
        def show(block: bool | None = None) -> None:
            """On a desktop it returns once the windows are closed. A test expects them to stay."""
            blocks = not pyplot.isinteractive() if block is None else block
            stays = self._has_own_backend or relay.is_in_test or self.is_at_prompt()
            self.show_all(closes=blocks and not stays)

        pyplot.show = show


def _title_of(figure: Any) -> str:
    titles = [figure._suptitle.get_text()] if figure._suptitle else []
    return str(next(filter(None, titles + [axes.get_title() for axes in figure.axes]), ""))


windows = Windows()
