"""What a release's values plainly say of its storage and CRDs, going by the usual names of keys."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from prunelint.files import FileTooLarge
from prunelint.flux.helm.inputs import ReleaseInputs
from prunelint.flux.helm.local_chart import LocalChart
from prunelint.flux.helm.unknown import Unknown
from prunelint.manifests.fields import dig, text
from prunelint.model.release_objects import POLICY

Keys = tuple[str, ...]

_CRDS = re.compile(r"(?i)(install|create|include|manage|enable)?[-_]?(crds?|customResources?)")
_STORAGE = re.compile(r"(?i)\w*(persistence|persistentVolume(Claim)?s?|pvcs?)|dataStorage|storage")
_SWITCHES = ("enabled", "create", "install")
_EXISTING = ("existingClaim", "existingClaimName", "existingVolumeClaim")
_CHART_OF_CRDS = re.compile(r"(^|-)crds?(-|$)")
_CRD_TEMPLATE = re.compile(rb"""(?m)^kind: *["']?CustomResourceDefinition""")
_DEEPEST = 8


def drops(old: dict[str, Any], new: dict[str, Any]) -> list[tuple[Keys, str]]:
    """Each edit that plainly takes a claim or CRDs out of a release: its keys, and a clause."""
    was, now = dict(_crd_switches(old)), dict(_crd_switches(new))
    # Charts rename their switch, and then the old one is turned off as the new is turned on.
    is_replaced = any(is_on and not was.get(keys) for keys, is_on in now.items())
    found = [
        (keys, f"`{'.'.join(keys)}` is turned off")
        for keys, is_on in now.items()
        if not is_on and was.get(keys) is not False and not is_replaced
    ]
    before, after = dict(_volumes(old)), dict(_volumes(new))
    for keys in dict.fromkeys([*before, *after]):
        if clause := _dropped_claim(keys, before.get(keys), after.get(keys)):
            found.append(clause)
    return found


def installs_crds(inputs: ReleaseInputs) -> str:
    """A clause that says how a release shows CRDs among its templates, or ""."""
    values, chart = inputs.values.data, inputs.chart
    if dig(values, "crds", "keep") is True:
        return ""
    if keys := next((keys for keys, is_on in _crd_switches(values) if is_on), None):
        return f"it installs CRDs (`{'.'.join(keys)}`)"
    name = inputs.release.chart if isinstance(chart, Unknown) else chart.name
    if _CHART_OF_CRDS.search(name.rpartition("/")[2]):
        return "going by its chart's name it installs CRDs"
    if isinstance(chart, LocalChart) and _has_crd_template(chart):
        return "its chart has a CRD among its templates"
    return ""


def _has_crd_template(chart: LocalChart) -> bool:
    templates = (blob for path, blob in chart.contents.files if "templates" in path.split("/"))
    try:
        return any(_CRD_TEMPLATE.search(chart.tree.read(blob)) for blob in templates)
    except FileTooLarge:
        return False


def _mappings(values: dict[str, Any], keys: Keys = ()) -> Iterator[tuple[Keys, dict[str, Any]]]:
    yield keys, values
    for key, value in values.items() if len(keys) < _DEEPEST else ():
        if isinstance(value, dict):
            yield from _mappings(value, (*keys, str(key)))


def _crd_switches(values: dict[str, Any]) -> Iterator[tuple[Keys, bool]]:
    for keys, settings in _mappings(values):
        is_of_crds = bool(keys and _CRDS.fullmatch(keys[-1]))
        for key, value in settings.items():
            is_switch = _CRDS.fullmatch(str(key)) or (is_of_crds and key in _SWITCHES)
            if is_switch and isinstance(value, bool):
                yield (*keys, key), value


def _volumes(values: dict[str, Any]) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """The settings under a key such as `persistence`, and those of each named volume in it."""
    for keys, settings in _mappings(values):
        if any(map(_STORAGE.fullmatch, keys[-2:])):
            yield keys, settings


def _dropped_claim(
    keys: Keys, old: dict[str, Any] | None, new: dict[str, Any] | None
) -> tuple[Keys, str] | None:
    name = ".".join(keys)
    # Where the values are silent, a chart may have a claim by default, but not one of any name.
    if (old is None and not _STORAGE.fullmatch(keys[-1])) or _makes_no_claim(old or {}):
        return None
    if new is not None and new.get("enabled") is False:
        return (*keys, "enabled"), f"`{name}.enabled` is turned off"
    had_one = old is not None and ("size" in old or "accessMode" in old)
    if key := next((key for key in _EXISTING if text(new, key)), None):
        return (*keys, key), f"`{name}.{key}` takes the place of the chart's own claim"
    if had_one and (new is None or _makes_no_claim(new)):
        return keys, f"`{name}` no longer asks for a claim"
    return None


def _makes_no_claim(settings: dict[str, Any]) -> bool:
    is_a_mount = text(settings, "type").lower() not in ("", "pvc", "persistentvolumeclaim")
    is_kept = settings.get("retain") is True or settings.get("skipuninstall") is True
    is_kept |= "keep" in (
        text(settings, "resourcePolicy"),
        text(settings, "annotations", POLICY),
    )
    has_another = any(text(settings, key) for key in _EXISTING)
    return settings.get("enabled") is False or is_a_mount or is_kept or has_another
