import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from programs import program
from prunelint.flux.postbuild.envsubst import Invalid, OverLimit, Unclosed, parse
from prunelint.flux.postbuild.expand import Expander, Variables

VALUES = {"A": "shop-eu-1", "P": "a/b/c.tar.gz", "U": "Ünï", "EMPTY": "", "N": "2", "STAR": "*-"}

FORMS = {
    "${A}": "shop-eu-1",
    "$A and $": "$A and $",
    "$$ $${A} $$${A}": "$ ${A} $shop-eu-1",
    "<${UNSET}>": "<>",
    "${UNSET=d} ${UNSET:=d} ${UNSET:-d} ${EMPTY=d}": "d d d d",
    "${UNSET:+d} ${UNSET:?d} ${N:+d}": "d d 2",
    "${UNSET:=a-${EMPTY:=${N}}-$$}": "a-2-$$",
    "${#A} ${#U}": "9 5",
    "${A^} ${A^^} ${U,} ${U,,} ${A^,}": "Shop-eu-1 SHOP-EU-1 ünï ünï shop-eu-1",
    "${A:5} ${A:0:4} ${A:${N}:${N}} ${A:x} <${A:99}>": "eu-1 shop op shop-eu-1 <>",
    "${P#*/} ${P##*/} ${P%.*} ${P%%.*}": "b/c.tar.gz c.tar.gz a/b/c.tar a/b/c",
    "${A#shop} ${A#*} <${A##*}> ${A#${STAR}}": "-eu-1 hop-eu-1 <> eu-1",
    "${A#[r-t]?} ${A#[^s]} ${A#[} ${A%[0-9]}": "op-eu-1 shop-eu-1 shop-eu-1 shop-eu-1",
    "${A/-/_} ${A//-/_} ${A//-/} ${P//\\//-}": "shop_eu-1 shop_eu_1 shopeu1 a-b-c.tar.gz",
    "${A/#shop/x} ${A/%1/2} ${A/#shop/}": "x-eu-1 shop-eu-2 shop-eu-1",
}
MALFORMED = ["${A-d}", "${a.b}", "${}", "${ A }", "${{ x }}", "${A", "${A#}", "${A[0]}", "${A:}"]

PIECES = ["${", "${A", "${P", "${UNSET", "}", "}", "$", *":=-#%/^,*?[]\\", "a", "shop", "1", "."]
OPERATORS = ["", ":", ":=", "=", ":-", "#", "##", "%", "%%", "/", "//", "/#", "/%", "^", ",,"]


def expand(text, values=VALUES, **options):
    return Expander(Variables(values, complete=True), **options).expand(text)


def real(text):
    """What `flux envsubst` makes of it, or None if it refuses."""
    done = subprocess.run(
        [program("flux"), "envsubst"], input=text, env=VALUES, capture_output=True, encoding="utf-8"
    )
    return None if done.returncode else done.stdout.removesuffix("\n")


@pytest.mark.parametrize("text", FORMS)
def test_form(text):
    assert expand(text) == FORMS[text]


def test_flux_agrees_on_the_forms():
    assert real("\n".join(FORMS)) == "\n".join(FORMS.values())


@pytest.mark.parametrize("text", [*MALFORMED, "${A:3:-2}"])
def test_what_flux_refuses_is_invalid(text):
    with pytest.raises(Invalid):
        expand(text)
    assert real(text) is None


@pytest.mark.parametrize("text", ["${A:=never closed", "${A/no-second-slash}", "${A#"])
def test_an_expression_that_flux_would_read_on_from_is_not_called_invalid(text):
    with pytest.raises(Unclosed):
        expand(text)


def test_flux_agrees_on_generated_expressions():
    chance = random.Random(7)
    accepted, refused = {}, []
    for _ in range(4000):
        body = "".join(chance.choices(PIECES, k=chance.randrange(6)))
        text = f"${{{chance.choice('AP')}{chance.choice(OPERATORS)}{body}}}"
        try:
            accepted[text] = expand(text)
        except (Invalid, Unclosed):
            refused.append(text)
    assert len(accepted) > 1000
    assert dict(zip(accepted, real("\n".join(accepted)).split("\n"), strict=True)) == accepted
    assert [text for text in refused[:25] if real(text) is not None] == []


def test_strict_mode_refuses_an_unset_variable_without_a_default():
    assert expand("${UNSET:=d}${EMPTY}${UNSET^^}", strict=True) == "d"
    with pytest.raises(Invalid, match="UNSET"):
        expand("${A:=${UNSET}}", strict=True)
    with pytest.raises(Invalid, match="UNSET"):
        expand("${UNSET^^}", strict=True, strict_operators=True)


@pytest.mark.parametrize(
    "text",
    [
        "${X:=" * 5000 + "}" * 5000,
        "${LONG//a/" * 10 + "b" + "}" * 10,
        "${LONG}" * 1000,
        "${LONG#" + "*a" * 5000 + "b}",
        "${X:=" + "a" * 100_000 + "}",
    ],
    ids=["deep", "exponential", "repeated", "glob", "long"],
)
def test_hostile_expressions_meet_a_limit(text):
    with pytest.raises(OverLimit):
        expand(text, {"LONG": "a" * 100_000})


def test_a_glob_does_not_backtrack():
    assert expand("${X##" + "*a" * 50 + "*b}", {"X": "a" * 5000}) == "a" * 5000


@given(st.lists(st.sampled_from(PIECES) | st.characters()).map("".join))
def test_any_text_is_expanded_or_refused_in_a_known_way(text):
    try:
        expanded = expand(text)
    except (Invalid, Unclosed):
        assert "${" in text
    else:
        assert expanded == text or "${" in text or "$$" in text


@given(st.lists(st.sampled_from(PIECES) | st.characters()).map("".join))
def test_doubling_every_dollar_protects_any_text(text):
    assert "".join(parse(text.replace("$", "$$"))) == text
