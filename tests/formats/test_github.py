from hypothesis import given

from prunelint.report.github import render
from records import EMPTY, FAILING, filled_with, untrusted_text, with_findings


def commands(report):
    return [line for line in render(report).splitlines() if line.lstrip().startswith("::")]


def test_an_annotation_names_its_file_in_the_message_too():
    properties, message = commands(FAILING)[-1][2:].split("::")
    assert properties == "error file=clusters/prod/web.yaml,line=9,title=prunelint[prune-disabled]"
    assert "%0AAt clusters/prod/web.yaml:9 (in 3f2a91c)%0A" in message
    assert "%0A  kubectl delete -n web svc/web" in message


def test_a_clean_change_has_two_lines_and_no_annotation():
    assert render(EMPTY) == "Comparing 3f2a91c to 8be0d47\nNothing is removed.\n"


def test_notes_and_allowed_findings_are_notices():
    report = with_findings({"allowed": "Meant"}, {"severity": "note"}, {"severity": "warning"})
    lines = commands(report._replace(notices=()))
    assert [line.split()[0] for line in lines] == ["::warning", "::notice", "::notice"]
    assert "Allowed: Meant" in lines[-1]


def test_escapes_properties_and_messages():
    line = commands(with_findings({"path": "a,b:c%.yaml", "message": "100%0A"}))[-1]
    assert line.startswith("::error file=a%2Cb%3Ac%25.yaml,line=9,")
    assert "::100%250A%0A" in line


def test_a_finding_with_no_file_has_no_position():
    assert commands(with_findings({"path": None}))[-1].startswith("::error title=")


def test_a_long_message_is_cut_between_lines():
    line = commands(with_findings({"fix": ("Run:\nkubectl delete" + " svc/web" * 600,)}))[-1]
    assert "kubectl" not in line
    assert "Cut short" in line


@given(untrusted_text)
def test_untrusted_text_makes_no_command(text):
    report = filled_with(text)
    output = render(report)
    assert len(commands(report)) == len(report.notices) + len(report.findings)
    assert len(output.splitlines()) == len(commands(report)) + 2
    assert output.replace("\n", "").isprintable()
    assert "##[" not in output
