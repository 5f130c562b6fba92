"""Gathers a Kustomization's post-build variables from the objects that Git declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from prunelint.flux.postbuild.expand import Variables
from prunelint.manifests.fields import mapping, text
from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.objects import Declared, Key


def gather(
    spec: OwnerSpec,
    look_up: Callable[[Key], Declared | None],
    configured: Mapping[str, str],
    has_left: Callable[[Key], bool],
) -> Variables | None:
    """The variables from `spec.postBuild`, or None if Flux substitutes nothing.

    `configured` has the user's values for variables that only the cluster knows.
    """
    post_build = mapping(spec_of(spec.declared), "postBuild")
    if not post_build:
        return (
            Variables(configured, False, frozenset()) if configured and not spec.declared else None
        )
    values: dict[str, str] = {}
    secret: set[str] = set()
    complete = True
    for source in spec.variable_sources:
        if source.optional and has_left(source.key):
            continue
        holder = look_up(source.key)
        if holder is None or holder.resource is None or holder.key != source.key:
            complete = False
            continue
        document = holder.resource.data
        data = {**mapping(document, "data"), **mapping(document, "stringData")}
        if source.key.id.kind == "Secret" or "sops" in document:
            secret.update(data)
            values.update(dict.fromkeys(data, ""))
        else:
            secret.difference_update(data)
            values.update({name: text(data, name) for name in data})
    hidden = {name for name in configured if name in secret or not (complete or name in values)}
    values.update({name: configured[name] for name in hidden})
    inline = mapping(post_build, "substitute")
    values.update({name: text(inline, name) for name in inline})
    return Variables(values, complete, frozenset(secret - hidden - inline.keys()))
