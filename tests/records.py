"""Report records made by hand, for the formats and the bot."""

from hypothesis import strategies as st

from prunelint.records.check import ClusterRecord, FindingRecord, ObjectRecord, Report

BASE, HEAD = "3f2a91c" + "0" * 33, "8be0d47" + "1" * 33
NOTICE = "This assumes that `web` is not suspended. To see:\nflux get kustomization web"

FINDING = FindingRecord(
    rule="prune-disabled",
    severity="error",
    cluster="clusters/prod",
    target=None,
    cause="prune-disabled",
    certain=True,
    evidence="git",
    fingerprint="0123456789abcdef",
    objects=("Service/web/web",),
    message="1 object keeps running after Kustomization flux-system/web is deleted",
    fix=("Merge `prune: true` alone first.", "Or, after merging:\nkubectl delete -n web svc/web"),
    path="clusters/prod/web.yaml",
    line=9,
    revision="base",
    excerpt="  prune: false",
    allowed=None,
    detail="Flux forgets it.",
)
OBJECT = ObjectRecord(
    cluster="clusters/prod",
    id="Service/web/web",
    fate="orphaned",
    cause="prune-disabled",
    certain=True,
    target=None,
    via=None,
    new_owner=None,
    owner=None,
    path="apps/web/service.yaml",
    line=1,
    revision="base",
)
FAILING = Report(
    compared="Comparing 3f2a91c to 8be0d47",
    base=BASE,
    head=HEAD,
    fail_on="error",
    notices=(NOTICE,),
    clusters=(ClusterRecord("clusters/prod", "2.8.8", None),),
    objects=(OBJECT,),
    findings=(FINDING,),
)
EMPTY = FAILING._replace(notices=(), objects=(), findings=())
CLEAN = EMPTY._replace(objects=(OBJECT._replace(fate="deleted", cause="pruned"),))


def with_findings(*changes):
    return FAILING._replace(findings=tuple(FINDING._replace(**change) for change in changes))


def large(number):
    """That many warnings and objects, and then one error."""
    warnings = [
        {"severity": "warning", "message": f"Warning {index} é", "fingerprint": str(index)}
        for index in range(number)
    ]
    objects = tuple(OBJECT._replace(id=f"Service/web/é{index}") for index in range(number))
    return with_findings(*warnings, {})._replace(objects=objects)


# What a pull request's author might put in a name, a path or a reason.
_WORDS = r"""
@admin #1 !1 ~bug %1 $1 &1 GH-1 shop/fleet#1 :tada: deadbeef www.example.com www.
https://example.com a@example.com [a](https://example.com) ![a](b) [a]: [^1] [[a]]
<b> </details> <img/src=x> <!-- --> &#64;admin &lt; ` `` ``` ~~~ \ \` * _ | # >
/close ::error:: ##[error] %0A {0} ( ) ] : , . .. / - 1. word
"""
MARKUP = [
    *_WORDS.split(),
    *["<!-- prunelint:1 key=default -->", "`" * 100, " ", "    ", "\n", "\n\n", "\r", "\t"],
    *["\x00", "\x1b[31m", "\x85", "\u2028", "\u202e", "\ud800", "é"],
]
untrusted_text = st.lists(st.sampled_from(MARKUP), max_size=6).map("".join)


def filled_with(text):
    """A report with this in every field that is free text."""

    def fill(record, names):
        return record._replace(**dict.fromkeys(names.split(), text))

    finding = fill(FINDING, "rule cluster target fingerprint message path excerpt detail")
    finding = finding._replace(objects=(text,), fix=(text, f"Run:\n{text}"))
    return fill(FAILING, "compared version")._replace(
        notices=(text, f"Run:\n{text}"),
        clusters=(ClusterRecord(text, text, text),),
        objects=(
            fill(
                OBJECT, "cluster id fate cause target via new_owner owner path probable_id"
            )._replace(holds_data=True),
        ),
        findings=(finding, finding._replace(allowed=text)),
    )
