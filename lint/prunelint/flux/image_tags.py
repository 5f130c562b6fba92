"""Maps kustomize-controller image tags and Flux v1 chart versions to Flux versions."""

from __future__ import annotations

from prunelint.config.versions import parse_version
from prunelint.model.versions import Version, VersionRange, parse_range

# Each kustomize-controller tag, with the first Flux version that ships it.
_CONTROLLER_TAGS = """
0.1.0=0.1.0 0.1.1=0.1.6 0.1.2=0.1.7 0.2.0=0.2.0 0.2.1=0.2.2 0.2.2=0.2.5 0.3.0=0.3.0 0.4.0=0.4.0
0.5.0=0.5.0 0.5.1=0.5.5 0.5.2=0.5.6 0.5.3=0.5.7 0.6.1=0.6.0 0.6.2=0.6.1 0.6.3=0.6.2 0.7.2=0.7.0
0.7.3=0.7.5 0.7.4=0.7.6 0.8.0=0.8.0 0.8.1=0.8.1 0.9.1=0.9.0 0.9.2=0.9.1 0.9.3=0.10.0
0.10.0=0.11.0 0.11.0=0.12.0 0.11.1=0.13.0 0.12.0=0.13.2 0.12.1=0.14.0 0.12.2=0.14.2
0.13.0=0.15.0 0.13.1=0.16.0 0.13.2=0.16.1 0.13.3=0.16.2 0.14.0=0.17.0 0.14.1=0.17.1
0.15.1=0.18.0 0.15.2=0.18.1 0.15.4=0.18.2 0.15.5=0.18.3 0.16.0=0.19.0 0.17.0=0.22.0
0.18.0=0.23.0 0.18.1=0.24.0 0.18.2=0.24.1 0.19.0=0.25.0 0.19.1=0.25.2 0.20.0=0.26.0
0.20.1=0.26.2 0.20.2=0.26.3 0.21.0=0.27.0 0.21.1=0.27.1 0.22.0=0.28.0 0.22.1=0.28.2
0.22.2=0.28.3 0.22.3=0.28.5 0.24.0=0.29.0 0.24.1=0.29.1 0.24.2=0.29.2 0.24.3=0.29.3
0.24.4=0.29.5 0.25.0=0.30.0 0.26.0=0.31.0 0.26.1=0.31.1 0.26.2=0.31.3 0.26.3=0.31.4
0.27.0=0.32.0 0.27.1=0.33.0 0.28.0=0.34.0 0.29.0=0.35.0 0.30.0=0.36.0 0.31.0=0.37.0
0.32.0=0.38.0 0.33.0=0.39.0 0.34.0=0.40.0 0.35.0=0.41.0 0.35.1=0.41.2 1.0.0=2.0.0 1.0.1=2.0.1
1.1.0=2.1.0 1.1.1=2.1.2 1.2.0=2.2.0 1.2.1=2.2.1 1.2.2=2.2.3 1.3.0=2.3.0 1.4.0=2.4.0 1.5.0=2.5.0
1.5.1=2.5.1 1.6.0=2.6.0 1.6.1=2.6.4 1.7.0=2.7.0 1.7.1=2.7.2 1.7.2=2.7.3 1.7.3=2.7.4 1.8.0=2.8.0
1.8.1=2.8.1 1.8.2=2.8.2 1.8.3=2.8.5 1.8.4=2.8.6 1.8.5=2.8.7 1.9.1=2.9.0 1.9.2=2.9.1 1.9.3=2.9.2
1.9.4=2.9.3
"""

# Flux v1's chart, by its first two numbers, with the daemon that it installs.
_FLUX1_CHARTS = """
0.7=1.11.0 0.8=1.11.1 0.9=1.12 0.10=1.13 0.11=1.13 0.12=1.13 0.13=1.14 0.14=1.14 0.15=1.15
0.16=1.16 1.0=1.17.0 1.1=1.17.1 1.2=1.18 1.3=1.19 1.4=1.20 1.5=1.20 1.6=1.21 1.7=1.22 1.8=1.22
1.9=1.22 1.10=1.23 1.11=1.24 1.12=1.25 1.13=1.25
"""


def of_controller(tag: str) -> VersionRange | None:
    """The Flux versions that ship this kustomize-controller tag, or the nearest earlier one."""
    version = parse_version(tag)
    if version is None:
        return None
    table = _table(_CONTROLLER_TAGS)
    earlier = [flux for known, flux in table.items() if known <= version]
    later = [flux for known, flux in table.items() if known > version]
    first = parse_range(earlier[-1]) if earlier else None
    if first is None:
        return None
    following = parse_range(later[0]) if later else None
    if following is None:
        return first if version in table else VersionRange(first.since)
    return first._replace(until=following.since)


def of_flux1_chart(chart_version: str) -> VersionRange | None:
    """The Flux v1 versions that this version of its Helm chart installs."""
    version = parse_version(chart_version) or ()
    return parse_range(_table(_FLUX1_CHARTS).get(version[:2], ""))


def _table(text: str) -> dict[Version, str]:
    pairs = (entry.split("=") for entry in text.split())
    return {tuple(map(int, known.split("."))): flux for known, flux in pairs}
