"""Fuzzes the configuration reader: any bytes give settings, or an error that names a line.

With atheris installed: python tests/fuzz/configuration.py -max_total_time=180
"""

import re
import sys
import tempfile
from pathlib import Path

RULES = ("prune-disabled", "orphan-requested", "not-analysed")
EXAMPLE = """\
fail-on: error
kubernetes-version: 1.30   # a default
clusters:
  - &prod
    path: ./clusters/prod/
    flux-version: v2.8.8
    context: prod
    sources: {OCIRepository/flux-system/flux-system: ./kubernetes/}
    variables: {SITE: eu, REPLICAS: 010, EMPTY: , DEBUG: no}
    prune: true
  - {<<: *prod, path: clusters/edge-*, prune: false}
rules: {orphan-requested: off}
allow:
  - {rule: prune-disabled, object: "Service/web/*", reason: Handed över, expires: 2027-03-01}
  - rule: not-analysed
    cluster: .
    expires: "2027-03-02"
    reason: >
      A remote
      base
"""
PIECES = [
    *(
        "---\n",
        "...\n",
        "%YAML 1.1\n",
        "%YAML 1.3\n",
        "%TAG ! x\n",
        "!!binary ",
        "!x ",
        "? ",
        "|\n",
    ),
    *("&a ", "*a", "<<: ", "[", "]", "{", "}", ": ", "- ", "\n", "\t", '"', "'", "#", "*", "[z-a]"),
    *(
        '"\\U99999999"',
        '"\\ud800"',
        "\0",
        "\r",
        "\x85",
        "\ufeff",
        "~",
        "..",
        "9999-99-99",
        "9" * 30,
    ),
]


class OneFile:
    """Blobs in which every id stands for the same bytes."""

    def __init__(self, content):
        self.content = content

    def read(self, _):
        return self.content


def load(content, files=(".prunelint",)):
    from prunelint.config.load import load_settings
    from prunelint.files import Memory, Snapshot

    tree = Snapshot(OneFile(content), Memory()).changed(dict.fromkeys(files, "blob"))
    return load_settings(tree, RULES), tree


def check(content):
    from prunelint.errors import InputError

    try:
        settings, tree = load(content, (".prunelint", "clusters/prod/web.yaml"))
    except InputError as error:
        assert re.match(r"\.prunelint:[1-9]\d*: ", error.cause), error
        assert error.next_step
        return
    assert all(tree.is_directory(root) for root in settings.declared_roots(tree))
    assert settings.for_cluster("clusters/prod").path == "clusters/prod"
    for allowance in settings.allow:
        assert allowance.rule in RULES and allowance.reason
        assert allowance.covers("clusters/prod", "Deployment.apps/web/web") in (True, False)


def main():
    import atheris

    with atheris.instrument_imports(include=["prunelint", "ruamel"]):
        load(EXAMPLE.encode())
    with tempfile.TemporaryDirectory() as corpus:
        for number, piece in enumerate(PIECES):
            Path(corpus, str(number)).write_text(f"{piece}\n{EXAMPLE}context: {piece}", "utf-8")
        Path(corpus, "example").write_text(EXAMPLE, "utf-8")
        Path(corpus, "wide").write_text(EXAMPLE, "utf-16")
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
