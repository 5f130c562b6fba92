"""Fuzzes ResourceSets: any template and any spec give objects, a gap or a failure.

With atheris installed: python tests/fuzz/resource_set.py -max_total_time=180 -timeout=10
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


def check(content):
    """Content that starts with `{` is a spec; any other is a template."""
    from prunelint.manifests.reader import parse
    from resource_sets import CONFIG_MAP, manifest, rendered, static

    text = content.decode("utf-8", "replace")
    values = {"team": "red", "count": 3, "ratio": 0.25, "teams": ["a", None], "name": "${SITE}"}
    specs = (
        parse(content).documents
        if text.startswith("{")
        else [
            {"inputsFrom": [{"name": "p"}], "resourcesTemplate": CONFIG_MAP.format(text)},
            {"inputs": [values], "resources": [{"kind": text}]},
        ]
    )
    for spec in specs:
        result = rendered(manifest("ResourceSet", "set", spec), [static("p", values)])
        assert not (result.failure and (result.objects or result.gaps))
        for each in result.objects:
            assert each.name and each.kind
            json.dumps(each.data, allow_nan=False)


def main():
    import atheris

    with atheris.instrument_imports(include=["prunelint"]):
        from prunelint.flux.resourcesets import functions, values
        from prunelint.manifests.reader import parse
        from resource_sets import FOLDER

    values.STEPS = 20_000  # instrumented code is slow
    (listed,) = parse((FOLDER / "templates.yaml").read_bytes()).documents
    examples = [*listed["actions"], *map(json.dumps, listed["sets"].values())]
    examples += [f"<< {name} inputs.team inputs.teams >>" for name in sorted(functions.NAMES)]
    with tempfile.TemporaryDirectory() as corpus:
        for number, example in enumerate(examples):
            Path(corpus, str(number)).write_text(example, "utf-8")
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
