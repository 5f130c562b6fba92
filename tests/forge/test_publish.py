import pytest

from prunelint.errors import InputError
from records import BASE, CLEAN, EMPTY, FAILING, NOTICE, large, with_findings

MARKER = "<!-- prunelint:1 key=default -->"


def test_one_comment_is_created_updated_and_resolved(forge, post):
    assert post(forge, FAILING) == "Commented on pull request 7."
    assert forge.bodies[0].startswith(MARKER + "\n")
    assert post(forge, with_findings({"severity": "warning"})).startswith("Updated")
    assert "passes, with warnings" in forge.bodies[0]
    post(forge, EMPTY)
    (body,) = forge.bodies
    assert "The earlier findings are resolved." in body


@pytest.mark.parametrize("report", [FAILING, CLEAN, EMPTY])
def test_no_edit_is_made_when_nothing_changed(forge, post, report):
    post(forge, FAILING)
    post(forge, report)
    forge.comments[0]["body"] = forge.bodies[0].replace("\n", "\r\n")
    forge.requests.clear()
    assert post(forge, report).endswith("is up to date.")
    assert forge.writes == []


def test_nothing_is_posted_on_a_change_that_never_removed_anything(forge, post):
    post(forge, EMPTY._replace(notices=(NOTICE,)))
    assert forge.writes == []


def test_a_change_that_never_had_findings_is_not_called_resolved(forge, post):
    post(forge, CLEAN)
    assert "1 deleted" in forge.bodies[0]
    post(forge, EMPTY)
    assert "Nothing is removed." in forge.bodies[0]
    assert "resolved" not in forge.bodies[0]


def test_each_key_has_its_own_comment(forge, post):
    for key in ("prod", "prod-eu", "prod"):
        post(forge, FAILING, key)
    assert [body.split()[2] for body in forge.bodies] == ["key=prod", "key=prod-eu"]


def test_a_line_is_linked_in_the_forges_own_way(forge, post):
    post(forge, FAILING)
    blob = {"github": "blob", "gitlab": "-/blob"}[forge.name]
    assert f"({forge.origin}/shop/fleet/{blob}/{BASE}/clusters/prod/web.yaml#L9)" in forge.bodies[0]


@pytest.mark.parametrize("login", ["prunelint-bot", "github-actions[bot]", "our-app[bot]"])
def test_only_its_own_comment_is_edited_whatever_the_token(github, post, login):
    github.login = login
    for author in ("visitor", "other-app[bot]", None):
        github.add(author, f"{MARKER}\nPasted")
    github.add(login, f"Quoted:\n{MARKER}")
    others = github.bodies
    post(github, FAILING)
    post(github, EMPTY)
    assert github.bodies[:-1] == others
    assert "resolved" in github.bodies[-1]


def test_its_comment_is_found_on_a_later_page(forge, post):
    for _ in range(250):
        forge.add("visitor", MARKER)
    post(forge, FAILING)
    post(forge, EMPTY)
    assert forge.writes == ["POST", forge.edit_method]
    assert "resolved" in forge.bodies[250]


def test_a_large_report_fits_at_the_first_try(forge, post):
    post(forge, large(5000))
    assert forge.writes == ["POST"]
    assert len(forge.bodies[0]) > forge.body_limit * 0.9


def test_shrinks_further_for_a_server_with_a_lower_limit(github, post):
    github.body_limit = 20_000
    post(github, large(500))
    assert "#### Error" in github.bodies[0]


def test_gives_up_on_a_server_that_takes_no_size(forge, post):
    forge.body_limit = 10
    with pytest.raises(InputError, match="too long"):
        post(forge, large(500))
    assert len(forge.writes) < 10
