"""The pages as a person uses them. browser_test.go supplies the cluster and the variables."""

import http.server
import json
import os
import re
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

URLS = os.environ["WEFT_CLUSTER"].split(",")
PATIENCE_MS = 90_000
HOSTILE = "<img src=x onerror=alert(1)></pre>"
expect.set_options(timeout=PATIENCE_MS)


def weft(*args, code=0):
    done = subprocess.run([os.environ["WEFT"], *map(str, args)], capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def browser():
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*offline, only_loopback])


@pytest.fixture
def stranger(browser):
    """A tab that has not signed in. Any script error or breach of the content policy fails the test."""
    context = browser.new_context(base_url=URLS[0])
    context.set_default_timeout(PATIENCE_MS)
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else problems.append(dialog))
    yield page
    context.close()
    assert not problems


@pytest.fixture
def page(stranger):
    stranger.goto(os.environ["LINK"])
    stranger.get_by_role("button", name="Sign in as admin").click()
    expect(stranger.get_by_role("heading", name="Cluster")).to_be_visible()
    assert "token" not in stranger.url
    return stranger


def state(page):
    return page.locator("h1 .badge")


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def start(tmp_path, mapper, *flags):
    (tmp_path / "in").write_text("a\n")
    return weft("run", "streaming", "-i", tmp_path / "in", "-o", tmp_path / "out", "--mapper", mapper, "--detach", *flags).strip()


def until_exists(path):
    return f"until [ -e {path} ]; do echo reporter:status:waiting >&2; sleep 0.1; done"


def test_sign_in_and_out(stranger):
    stranger.goto("/nodes")
    sign_in(stranger, "wrong")
    expect(stranger.get_by_role("alert")).to_contain_text("does not know that token")
    sign_in(stranger, os.environ["WEFT_TOKEN"])
    expect(stranger.locator("tbody tr")).to_have_count(2)
    assert stranger.url == URLS[0] + "/nodes"
    assert stranger.evaluate("document.cookie") == ""

    stranger.get_by_role("button", name="Sign out").click()
    stranger.goto("/jobs")
    expect(stranger.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_link_changes_nobodys_session_unasked(page):
    page.goto("/signin#token=" + weft("token", "create", "admin", "--role", "admin").strip())
    session = page.context.cookies()
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_role("heading", name="Cluster")).to_be_visible()
    assert page.context.cookies() == session


def test_plain_addresses_work_and_another_port_gets_no_cookie(page):
    page.get_by_role("navigation").get_by_role("link", name="Queues").click()
    expect(page).to_have_url("/queues")
    page.reload()
    expect(page.get_by_role("heading", name="Queues")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Cluster")).to_be_visible()

    cookies = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_error(404)

    other = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Recorder)
    threading.Thread(target=other.serve_forever, daemon=True).start()
    for path in "/", "/session/", "/jobs":
        page.goto(f"http://127.0.0.1:{other.server_port}{path}")
    other.shutdown()
    assert set(cookies) == {None}


def test_submit_watch_download_and_run_again(page, tmp_path):
    (tmp_path / "in").write_text("b\na\nb\n")
    (tmp_path / "map.sh").write_text(f"#!/bin/sh\necho first >&2\n{until_exists(tmp_path / 'more')}\necho second >&2\n{until_exists(tmp_path / 'go')}\ncat\n")
    page.get_by_role("link", name="Submit", exact=True).click()
    page.get_by_label("Streaming commands").check()
    page.get_by_label("Mapper").fill("./map.sh")
    page.get_by_role("textbox", name="Reducer", exact=True).fill("uniq -c")
    page.get_by_label("Side files").set_input_files(tmp_path / "map.sh")
    page.get_by_label("Inputs").fill(str(tmp_path / "missing"))
    page.get_by_role("textbox", name="Output", exact=True).fill(str(tmp_path / "out"))
    page.get_by_role("button", name="Submit").click()

    expect(page.get_by_role("alert")).to_contain_text("missing")
    page.get_by_label("Inputs").fill(str(tmp_path / "in"))
    page.get_by_role("button", name="Submit").click()

    expect(state(page)).to_have_text("running")
    reduce = page.locator("[data-phase=reduce] .meter")
    expect(reduce).to_have_text("0%")
    page.evaluate("window.unreloaded = true")
    page.get_by_role("link", name="Counters").focus()

    log = page.context.new_page()
    log.goto(URLS[0] + page.locator("#timeline svg a").first.get_attribute("href"))
    expect(log.locator(".log")).to_have_text("first\n")
    expect(log.locator("#use")).to_contain_text("user and system, so far")
    (tmp_path / "more").touch()
    expect(log.locator(".log")).to_have_text("first\nsecond\n")
    log.goto(log.url.replace("/attempts/", "/logs/"))
    expect(log.locator("#log")).to_contain_text(re.compile(r"Log of m_000000_0.*second", re.DOTALL))
    log.close()

    (tmp_path / "go").touch()
    expect(reduce).to_have_text("100%")
    expect(state(page)).to_have_text("succeeded")
    assert page.evaluate("[window.unreloaded, document.activeElement.textContent]") == [True, "Counters"]

    page.get_by_role("link", name="Output").click()
    expect(page.locator("#preview pre")).to_contain_text("2 b")
    with page.expect_download() as download:
        page.get_by_role("link", name="part-00000").click()
    first = (tmp_path / "out/part-00000").read_text()
    assert Path(download.value.path()).read_text() == first

    page.get_by_role("link", name="Run again").click()
    page.get_by_role("textbox", name="Output", exact=True).fill(str(tmp_path / "again"))
    page.get_by_role("button", name="Submit").click()
    expect(state(page)).to_have_text("succeeded")
    assert (tmp_path / "again/part-00000").read_text() == first


def test_uploaded_binary_fails_and_users_text_stays_text(page, tmp_path):
    (tmp_path / "in").write_text(f"say {HOSTILE}\npanic\n")
    page.goto("/submit")
    page.get_by_label("A job binary").check()
    page.locator("[name=binary]").set_input_files(os.environ["PUPPET"])
    page.get_by_label("Inputs").fill(str(tmp_path / "in"))
    page.get_by_role("textbox", name="Output", exact=True).fill(str(tmp_path / "out"))
    page.get_by_role("textbox", name="Name", exact=True).fill(HOSTILE)
    page.get_by_role("button", name="Submit").click()

    expect(page.locator(".finding.fatal")).to_contain_text("the input said so")
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    expect(page.locator("#timeline rect.failed")).to_have_count(4)
    page.get_by_role("link", name="Open m_000000_0").click()
    expect(page.locator(".log")).to_contain_text(HOSTILE)
    expect(page.locator("#split")).to_contain_text(str(tmp_path / "in"))
    expect(page.locator("main img")).to_have_count(0)

    page.goto("/jobs")
    page.get_by_label("Search").fill("ONERROR")
    page.get_by_label("State").select_option("FAILED")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("td.name > a")).to_have_text([HOSTILE])


def test_a_chatty_commands_error_needs_no_scrolling(page, tmp_path):
    job = start(tmp_path, "seq 100 >&2; echo the cause >&2; exit 1", "-D", "mapreduce.map.maxattempts=1")
    page.goto(f"/jobs/{job}")
    detail = page.locator(".finding.fatal pre")
    expect(detail).to_contain_text("the cause")
    assert detail.evaluate("box => box.scrollHeight <= box.clientHeight")
    expect(page.locator(".finding")).to_contain_text("ahead of its command")
    expect(page.locator(".finding")).not_to_contain_text("bad records")


def test_kill_works_from_the_page_and_not_from_another_site(page, tmp_path):
    job = start(tmp_path, "sleep 3600")
    (tmp_path / "index.html").write_text(f'<form method="post" action="{URLS[0]}/jobs/{job}/kill"><button>Go</button></form>')
    other = http.server.ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: http.server.SimpleHTTPRequestHandler(*args, directory=tmp_path))
    threading.Thread(target=other.serve_forever, daemon=True).start()
    page.goto(f"http://127.0.0.1:{other.server_port}/")
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("another site")
    other.shutdown()

    page.goto(f"/jobs/{job}")
    expect(state(page)).to_have_text("running")
    page.get_by_role("button", name="Kill").click()
    expect(state(page)).to_have_text("killed")
    expect(page.locator("#killed")).to_contain_text("killed by admin")


def test_every_page_fits_a_phone_and_points_only_here(page, tmp_path):
    job = start(tmp_path, "echo hello >&2; cat", "-r", 2, "--name", "long" * 60)
    weft("job", "wait", job)
    weft("app", "run", "--", "echo", "hello")
    page.set_viewport_size({"width": 375, "height": 700})
    shape = re.compile(r"(?<=_)[\d_]+|(?<=/nodes/).*|\?.*")
    waiting, seen = ["/", f"/jobs/{job}"], set()
    while waiting:
        path = waiting.pop()
        if path.startswith(("/api/", "#")) or shape.sub("", path) in seen:
            continue
        seen.add(shape.sub("", path))
        assert page.goto(path).ok, path
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
        links = page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")
        assert all(re.match(r"#|/(?!/)", link) for link in links), links
        waiting += links
    assert len(seen) >= 15, seen


def test_drain_a_node(page):
    page.get_by_role("navigation").get_by_role("link", name="Nodes").click()
    page.locator("td.name a").first.click()
    page.get_by_role("button", name="Drain").click()
    expect(page.locator("tbody .badge.healthy")).to_have_count(1)


def test_page_stays_live_when_the_leader_dies(stranger, tmp_path):
    leader = json.loads(weft("cluster", "status", "--json"))["leader"]
    scripts = sorted(Path("cluster").glob("rm-*/start"))
    leading = next(k for k, script in enumerate(scripts) if f"--rpc-listen {leader} " in script.read_text())
    job = start(tmp_path, until_exists(tmp_path / "go") + "; cat")
    stranger.goto(f"{URLS[leading - 1]}/jobs/{job}")
    sign_in(stranger, os.environ["WEFT_TOKEN"])
    expect(state(stranger)).to_have_text("running")
    stranger.evaluate("window.unreloaded = true")

    os.kill(int(scripts[leading].with_name("pid").read_text()), signal.SIGKILL)
    (tmp_path / "go").touch()
    expect(state(stranger)).to_have_text("succeeded")
    assert stranger.evaluate("window.unreloaded")
