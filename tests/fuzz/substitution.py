"""Fuzzes substitution: any text and any value give plain data, or one of the three refusals.

With atheris installed: python tests/fuzz/substitution.py -max_total_time=180 -timeout=5
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

# A text, then the values of A and B.
EXAMPLES = [
    "${A}-${B:=x${C=y}} $$\0web\0",
    '"${A}": ${#B}\0[a, {b: 1}]\0é',
    "${A:1:2}${A^^}${B,}\n${A:${B}}\0shop\x002",
    "${A##*[a-c]?}${A%\\*}${A//\\//${B}}${A/#a/b}\0a/b/c*\0&x !y |",
    "${A}\0? - *a\0--- #",
]


def check(content):
    from prunelint.flux.postbuild import envsubst
    from prunelint.flux.postbuild.expand import Expander, Variables

    text, *values = content.decode("utf-8", "replace").split("\0")
    assert "".join(envsubst.parse(text.replace("$", "$$"))) == text
    known = dict(zip("AB", values, strict=False))
    for complete, position in ((True, "value"), (True, "key"), (True, "item"), (False, "value")):
        expander = Expander(Variables(known, complete))
        with contextlib.suppress(envsubst.Invalid, envsubst.Unclosed, envsubst.OverLimit):
            result = expander.scalar(text, position)
            assert position != "key" or isinstance(result, str)
            json.dumps(result, allow_nan=False)


def main():
    import atheris

    with atheris.instrument_imports(include=["prunelint"]):
        check(b"")
    with tempfile.TemporaryDirectory() as corpus:
        for number, example in enumerate(EXAMPLES):
            Path(corpus, str(number)).write_text(example, "utf-8")
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
