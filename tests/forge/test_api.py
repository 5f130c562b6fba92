import time
from http.server import BaseHTTPRequestHandler

import pytest
import urllib3

from forge_server import TOKEN, Fault, GitHub, listening, serving
from loopback import DRIPS, dripping
from prunelint.errors import InputError
from prunelint.forge import api
from records import EMPTY, FAILING


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (Fault("POST", 429, {"Retry-After": 7}), 7),
        (Fault("POST", 403, {"Retry-After": 7}), 7),
        (Fault("GET", 403, message="You have exceeded a secondary rate limit."), 60),
        (Fault("GET", 429), 60),
    ],
)
def test_waits_out_a_rate_limit(forge, post, waits, fault, seconds):
    forge.faults.append(fault)
    post(forge, FAILING)
    assert (waits, len(forge.comments)) == ([seconds], 1)


@pytest.mark.parametrize(("status", "prefix"), [(403, "X-RateLimit"), (429, "RateLimit")])
def test_waits_until_the_quota_is_reset(forge, post, waits, monkeypatch, status, prefix):
    monkeypatch.setattr(time, "time", lambda: 1000)
    forge.faults.append(Fault("GET", status, {f"{prefix}-Remaining": 0, f"{prefix}-Reset": 1030}))
    post(forge, FAILING)
    assert waits == [31]


@pytest.mark.parametrize("headers", [{"Retry-After": 3600}, {"Retry-After": 0}, {}])
def test_waits_are_bounded(github, post, waits, headers):
    github.faults += [Fault("GET", 429, headers)] * 50
    with pytest.raises(InputError, match="rate limit"):
        post(github, FAILING)
    assert sum(waits) <= 180
    assert len(github.requests) < 10


@pytest.mark.parametrize("status", [None, 502])
@pytest.mark.parametrize("carried_out", [True, False])
def test_a_post_whose_answer_is_lost_leaves_one_comment(forge, post, status, carried_out):
    forge.faults.append(Fault("POST", status, carried_out=carried_out))
    post(forge, FAILING)
    assert len(forge.comments) == 1


@pytest.mark.parametrize("fault", [Fault("POST", 504), Fault("POST", stalls=True)])
def test_a_post_that_may_still_be_running_is_not_repeated(github, post, monkeypatch, fault):
    monkeypatch.setattr(api, "TIMEOUT", urllib3.Timeout(read=1))
    github.faults.append(fault)
    with pytest.raises(InputError, match="POST"):
        post(github, FAILING)
    assert github.writes == ["POST"]


def test_reads_and_edits_are_retried(forge, post):
    post(forge, FAILING)
    forge.faults += [Fault("GET", 503), Fault("GET"), Fault(forge.edit_method, 500)]
    post(forge, EMPTY)
    assert "resolved" in forge.bodies[0]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_gives_up_on_a_server_that_stays_down(forge, post, method):
    forge.faults += [Fault(method, 503)] * 50
    with pytest.raises(InputError, match="503"):
        post(forge, FAILING)
    assert len(forge.requests) < 10


def test_a_refusal_says_what_to_do_without_waiting(forge, post, waits):
    with pytest.raises(InputError, match=r"(?s)401.*PRUNELINT_TOKEN"):
        post(forge, FAILING, token="wrong")
    with pytest.raises(InputError, match=r"(?s)404.*--pr"):
        post(forge, FAILING, number=8)
    forge.read_only = True
    with pytest.raises(InputError, match=r"(?s)403.*PRUNELINT_TOKEN"):
        post(forge, FAILING)
    assert waits == []


def test_an_echoed_token_is_not_shown(forge, post):
    forge.faults.append(Fault("GET", 401, message=f"\x1b[31m{TOKEN} has expired"))
    with pytest.raises(InputError) as raised:
        post(forge, FAILING)
    assert raised.value.cause.endswith(r"\x1b[31m*** has expired")


def test_a_server_that_is_no_forge_is_named(forge, post):
    forge.faults.append(Fault("GET", 200))
    with pytest.raises(InputError, match="does not answer like the API"):
        post(forge, FAILING)


def test_a_redirect_on_the_same_host_is_followed(github, post):
    github.faults.append(Fault("POST", 307, {"Location": f"/api/v3{github.comments_path}?moved"}))
    post(github, FAILING)
    assert github.requests[-1][1].endswith("?moved")
    assert len(github.comments) == 1


def test_endless_redirects_end(github, post):
    github.faults += [Fault("GET", 302, {"Location": "/api/v3/user"})] * 50
    with pytest.raises(InputError, match="302"):
        post(github, FAILING)


@pytest.mark.parametrize("way", ["redirect", "link"])
def test_the_token_goes_to_no_other_host(forge, post, way):
    with serving(GitHub) as other:
        if way == "redirect":
            forge.faults.append(Fault("GET", 307, {"Location": f"{other.api_url}/user"}))
        else:
            forge.page = lambda *_: (200, [], {"Link": f'<{other.api_url}/user>; rel="next"'})
        with pytest.raises(InputError, match="no other host"):
            post(forge, FAILING)
    assert (other.requests, forge.writes) == ([], [])


def test_a_proxy_is_asked_for_a_tunnel_and_never_sees_the_token(github, post, monkeypatch):
    seen = []

    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            seen.append(f"{self.path}\n{self.headers}")
            self.send_error(502)

    with listening(Proxy) as proxy:
        monkeypatch.setenv("https_proxy", proxy.origin.replace("//", "//me:secret@"))
        monkeypatch.setenv("no_proxy", "")
        github.api_url = github.api_url.replace("http:", "https:")
        with pytest.raises(InputError) as raised:
            post(github, FAILING)
    assert seen[0].startswith(github.origin.removeprefix("http://"))
    assert "Basic bWU6c2VjcmV0" in seen[0]
    assert TOKEN not in seen[0]
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("content", [b"<html>Log in</html>", b'{"message": "Log in"}'])
def test_a_page_from_a_gateway_does_not_count_as_posted(forge, post, content):
    for method, report in (("POST", FAILING), (forge.edit_method, EMPTY)):
        forge.faults.append(Fault(method, 200, content=content))
        with pytest.raises(InputError, match="does not answer like the API"):
            post(forge, report)
        post(forge, FAILING)


@pytest.mark.parametrize(
    "link",
    [
        '<?page=2>; type="application/json"; rel="next"',
        '<?page=9>; title="a, rel=next; b"; rel=last, <?page=2>;REL="last Next"',
        '<?page=9>; rel="next-archive", <?page=2>; rel=next',
    ],
)
def test_every_spelling_of_the_next_link_is_followed(github, post, link):
    post(github, FAILING)
    pages = {None: ([], {"Link": link}), "2": (github.comments, {})}
    github.page = lambda _, __, query: (200, *pages[query.get("page")])
    assert "up to date" in post(github, FAILING)


@pytest.mark.parametrize("part", DRIPS)
def test_a_server_that_drips_is_waited_on_once(github, post, monkeypatch, part):
    monkeypatch.setattr(api, "_ANSWER_SECONDS", 0.2)
    with dripping(DRIPS[part]) as server:
        github.api_url = server.origin
        with pytest.raises(InputError, match="not complete after"):
            post(github, FAILING)
    assert server.connections <= 1


def test_slow_answers_share_one_deadline(github, post, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 35 * len(github.requests))
    github.page = lambda *_: (200, [], {"Link": "<?more>; rel=next"})
    with pytest.raises(InputError, match="more than 300 s in all"):
        post(github, FAILING)
