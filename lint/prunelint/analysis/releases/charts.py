"""What `--charts` opens. The code that renders is imported only once a release matters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from prunelint.charts.installed import find_helm

if TYPE_CHECKING:
    from prunelint.analysis.releases.planning import End
    from prunelint.analysis.releases.rendering import Releases


class Charts(ExitStack):
    """A context manager that renders releases. Without `helm`, making one raises InputError."""

    def __init__(self, cache: Path | None, offline: bool, progress: Callable[[str], None]) -> None:
        super().__init__()
        self._program = find_helm("helm")
        self._cache, self._offline, self._progress = cache, offline, progress
        self._trusted: Sequence[End] | None = None

    def trust_only(self, bases: Sequence[End]) -> None:
        """From now on contacts the hosts that these name, whatever the base of a plan."""
        self._trusted = bases

    @cached_property
    def releases(self) -> Releases:
        from prunelint.analysis.releases.rendering import Releases
        from prunelint.charts.renderer import Renderer

        renderer = Renderer(
            self._cache, offline=self._offline, progress=self._progress, program=self._program
        )
        return Releases(self.enter_context(renderer), lambda: self._trusted)
