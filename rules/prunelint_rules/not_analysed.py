"""Reports where the plan is incomplete, because something could not be built or read."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.findings.advice import steps
from prunelint.findings.advice.phrases import subject
from prunelint.findings.advice.steps import Command, Step
from prunelint.findings.rule import Finding, rule
from prunelint.limits import LAST_GOOD_BUILD_COMMITS
from prunelint.model.elsewhere import OF_THE_SOURCE
from prunelint.model.state import Owner
from prunelint.model.unbuilt import Unbuilt
from prunelint.plan.records import Case, Cause, Plan
from prunelint.words import listing

_WOULD_HELP = {
    "remote-base": (
        "Compare `kustomize build` of both ends, or vendor the base into this repository."
    ),
    "foreign-source": "Give a clone of that repository with `--clone DIR` or, if it is built from "
    "this one, say so: `--source {source}=DIR`. Otherwise `--live` names its objects.",
    "undeclared-root": "Give a clone of the repository that declares it with `--fleet DIR`.",
    "undefined-source": "If that source is this repository, say so: `--source {source}=.`",
    "unfetched-ref": "Fetch that ref in that clone, for instance with `git fetch --tags`.",
    "unknown-variable": "Give its value under `variables` in .prunelint, or use `--live`. If "
    "this change alters the value, merge its old value there first, and change both together.",
    "resource-set": "Check what it stops making: a ResourceSet always prunes.",
    "helm-chart": "To see what Helm deletes, check again with `--charts`.",
    "chart-values": "Give variables under `variables` in .prunelint. For other values, compare "
    "`helm template` of both ends.",
    "chart-source": "If that source is this repository, say so with `--source`. Otherwise compare "
    "`helm template` of both ends.",
    "chart-download": "Put the archive, as `helm pull` names it, in the folder of `--chart-cache`.",
    "chart-rendering": "Compare `helm template` of both ends, which also shows Helm's own errors.",
    "chart-version": "Raise `version` in this change, so that what it deletes is checked now.",
    "chart-owners": "Look at their `status.inventory` before you merge.",
    "unreadable": "Compare `flux build kustomization` of both ends, in a full checkout.",
    "unsupported": "Compare `flux build kustomization` of both ends.",
    "limit": "Bring it under the limit, or compare `flux build kustomization` of both ends.",
}
_REFUSED = Step("Check that this identity has `get` and `list` on that kind, and try again.")
_FAILING = Step(
    "Its API is failing. To see which are not available:",
    [Command("", ("kubectl", "get", "apiservices"))],
)


@rule(
    "not-analysed",
    "warning",
    Cause.NOT_BUILT,
    Cause.RESOURCE_SET_DELETED,
    Cause.RESOURCE_SET_PAUSED,
    Cause.NO_GOOD_BUILD,
    Cause.NOT_READABLE,
    Cause.NOT_SEEN,
    Cause.ROOT_SOURCE_CHANGED,
)
def check(case: Case, plan: Plan) -> Iterator[Finding]:
    reason, culprit = case.reason, case.reason.culprit.id.label
    inventory = "jsonpath={.status.inventory.entries[*].id}"
    look = Step("To see what it made:", steps.kubectl("get", [reason.culprit], "-o", inventory))
    why = f" Not analysed: {reason.part.message}." if reason.part else ""
    if reason.cause is Cause.RESOURCE_SET_PAUSED:
        yield Finding(
            f"{culprit} is deleted, but all that it made stays in the cluster",
            "With `reconcile: disabled`, a ResourceSet deletes nothing when it goes. Not all "
            "of those objects are listed here." + why,
            [look],
        )
    elif reason.cause is Cause.RESOURCE_SET_DELETED:
        yield Finding(
            f"{culprit} is deleted, and all that it made will be deleted with it",
            "Some of those objects, perhaps volumes, are not listed here. A rename "
            "deletes them too, before it makes them again." + why,
            [look],
        )
    elif reason.cause is Cause.NOT_READABLE:
        yield Finding(
            f"The cluster was not read for {reason.note}",
            "What depends on these objects rests on Git alone.",
            [_REFUSED if reason.note.endswith("access is refused") else _FAILING],
        )
    elif reason.cause is Cause.NOT_SEEN:
        yield Finding(
            f"The change drops objects from {reason.note}, which no cluster builds",
            "The clusters are only a guess, so Flux may apply these files in a way that Git does "
            "not show.",
            [
                Step(
                    "Compare `prunelint tree` with what Flux syncs, and name each root in "
                    ".prunelint: `clusters: [{path: DIR}]`."
                )
            ],
        )
    elif reason.cause is Cause.ROOT_SOURCE_CHANGED:
        yield Finding(
            f"{culprit} is pointed at {reason.note}, so Flux prunes whatever that lacks",
            "The cluster stops following these files, and the ones that it will follow are not "
            "part of this change.",
            [Step("Fetch it, and see what it lacks with `prunelint check HEAD..FETCH_HEAD`.")],
        )
    elif reason.failure:
        yield Finding(
            f"What {culprit} last applied is not known",
            f"It fails at the base ({reason.failure.message}), and a search of up to "
            f"{LAST_GOOD_BUILD_COMMITS} commits found no good build. It prunes once it builds.",
            [Step("Fetch more history, or check with `--live`, which reads its inventory.")],
        )
    elif part := reason.part:
        yield _not_built(case, plan, part)


def _not_built(case: Case, plan: Plan, part: Unbuilt) -> Finding:
    culprit = case.reason.culprit
    owner = plan.head.owners.get(culprit) or plan.base.owners.get(culprit)
    source = f"{owner.spec.source.id.kind}/{owner.spec.source.id.qualified_name}" if owner else ""
    if case.objects:
        message = (
            f"{subject(case, 'may or may not leave', 'may or may not leave')} {culprit.id.label}"
        )
    elif culprit not in (plan.head.owners if owner else plan.head.objects):
        message = f"{culprit.id.label} is deleted with objects that are not listed here"
    else:
        message = f"The change may remove objects of {culprit.id.label} that are not listed here"
    detail = f"Not analysed: {part.message}."
    if owner and culprit in plan.head.owners and owner.spec.prune is False:
        detail += " It has prune off, so whatever leaves it stays in the cluster."
    advice = _WOULD_HELP[part.kind].format(source=source)
    before = plan.base.owners.get(culprit)
    if fields := _edited_in_its_source(part, before):
        detail += f" The change edits that source's {fields}, and Flux prunes what it then lacks."
    if part.kind == "foreign-source" and before and "inventory" in before.spec.observed:
        advice = "The cluster shows only what it holds now: compare both ends in that repository."
    return Finding(message, detail, [Step(advice)])


def _edited_in_its_source(part: Unbuilt, before: Owner | None) -> str:
    """The fields of an unbuilt part's source that the change edits, such as `url`."""
    earlier = [each for each in before.unbuilt if each.identity == part.identity] if before else []
    lost = (signature for each in earlier for signature in each.signatures - part.signatures)
    names = {each.partition("=")[0] for each in lost if each.startswith(OF_THE_SOURCE)}
    return listing([f"`{name.removeprefix(OF_THE_SOURCE)}`" for name in sorted(names)])
