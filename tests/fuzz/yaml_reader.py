"""Fuzzes `parse` and `locate`. It needs atheris, and is no part of the suite.

python tests/fuzz/yaml_reader.py CORPUS_FOLDER -max_total_time=180
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["prunelint"]):
    from prunelint.manifests.encoding import decode
    from prunelint.manifests.lines import locate
    from prunelint.manifests.place import Place
    from prunelint.manifests.reader import parse


def last_keys(data):
    """The way to a document's last scalar, and on into it."""
    keys = []
    while isinstance(data, dict | list) and data:
        keys.append(list(data)[-1] if isinstance(data, dict) else len(data) - 1)
        data = data[keys[-1]]
    return (*keys, 0, "a")


def check(content):
    parsed = parse(content)
    json.dumps(parsed.documents, allow_nan=False, ensure_ascii=False).encode()
    places = [Place("", "", index, last_keys(d)) for index, d in enumerate(parsed.documents)]
    places += [Place("", "", 0, ("a", 0)), Place("", "", line=parsed.error and parsed.error.line)]
    lines = decode(content).split("\n")
    for place in places:
        line = locate(content, place)
        assert line.text == lines[line.number - 1].removesuffix("\r")


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
