"""Neo4j Browser itself, in headless Chromium. Set KBC_SCREENSHOT to keep the picture."""

import mimetypes
import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from graphs import write_proposals
from playwright.sync_api import expect, sync_playwright

from kbc.cypher.browser import STYLE

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
# Nothing but loopback resolves, so a request that should not be made is recorded here and goes nowhere.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


def arrows_of(area, kind):
    return area.locator(f"g.relationship:has(path[fill='{STYLE[kind]['color']}'])")


def show_proposals(page, login):
    """Follow the link, log in and run its query. Returns the proposals' arrows and the hosts contacted."""
    hosts = set()

    def ended(request):
        # Chromium reports a request that the page's security policy stopped before it was sent.
        if request.failure != "csp" and not request.url.startswith(("data:", "blob:")):
            hosts.add(urlsplit(request.url).hostname)

    page.on("requestfinished", ended)
    page.on("requestfailed", ended)
    page.on("websocket", lambda connection: hosts.add(urlsplit(connection.url).hostname))
    page.goto(login["url"])
    page.get_by_test_id("password").fill(login["password"])
    page.get_by_test_id("connect").click()
    expect(page.get_by_test_id("frameCommand").first).to_contain_text(":style", timeout=60_000)
    page.get_by_test_id("editor-Run").click()
    arrows = arrows_of(page, "relationship.PROPOSED")
    arrows.first.wait_for(state="attached")
    return arrows, hosts


def test_browser_shows_the_demos_proposals_and_calls_nobody(demo, kbc, page):
    arrows, hosts = show_proposals(page, kbc("--demo", "browse", "--relation", "目", "--json"))
    expect(arrows).to_have_count(25)
    assert all(caption.startswith("目") for caption in arrows.locator("text").all_text_contents())
    assert hosts == {"127.0.0.1"}


def drop(page, file):
    dropped = page.evaluate_handle(
        """([name, type, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], name, {type}));
            return data;
        }""",
        [Path(file).name, mimetypes.guess_type(file)[0] or "", list(Path(file).read_bytes())],
    )
    page.get_by_test_id("main").dispatch_event("drop", {"dataTransfer": dropped})


def run(page, query):
    page.get_by_test_id("activeEditor").locator("textarea").fill(query)
    page.get_by_test_id("editor-Run").click()
    expect(page.get_by_test_id("frameCommand").first).to_contain_text(query[:10])


def test_a_favourite_tells_facts_proposals_and_concepts_apart_and_a_click_gives_the_reason(demo, kbc, page):
    login = kbc("--demo", "browse", "--json")
    show_proposals(page, login)
    drop(page, login["favourites"])
    run(page, ":params {head: '荔枝异形小卷蛾'}")
    page.get_by_test_id("navigationFavorites").click()
    page.get_by_test_id("expandFolder-kbc").click()
    expect(page.get_by_text("Proposals by confidence")).to_be_visible()
    page.get_by_text("Facts, proposals and concepts around one entity").click()
    page.get_by_test_id("navigationFavorites").click()
    page.get_by_test_id("editor-Run").click()
    frame = page.get_by_test_id("frame").first
    expect(frame).to_contain_text("IS_A")
    for kind in ("relationship", "relationship.IS_A", "relationship.PROPOSED"):
        arrows_of(frame, kind).first.wait_for(state="attached")
    if picture := os.environ.get("KBC_SCREENSHOT"):
        frame.get_by_title("Fullscreen").click()
        page.wait_for_timeout(3000)
    arrows_of(frame, "relationship.PROPOSED").filter(has_text="门").first.dispatch_event("mousedown")
    expect(frame.get_by_test_id("vizInspector")).to_contain_text(re.compile("confidence.*reason", re.DOTALL))
    if picture:
        page.screenshot(path=picture)


def test_a_dropped_style_captions_adopted_nodes(base, kbc, page):
    base.graph.write("CREATE (:Film {id: 'f', also: 'x', shown: 'Up'})-[:LIKE]->(:Film {id: 'g', shown: 'Cars'})")
    base.adopt({"Film": "id"}, names={"Film": "shown"})
    write_proposals(base, [("g", "LIKE", "f")])
    login = kbc("browse", "--json")
    show_proposals(page, login)
    drop(page, login["style"])
    expect(page.locator(f"g.node:has(circle[fill='{STYLE['node.Entity']['color']}'])")).to_have_count(2)
    expect(page.locator("g.node").filter(has_text="Cars")).to_have_count(1)


def test_an_awkward_relation_survives_the_link_and_a_new_value_stands_out(base, kbc, tsv, page):
    relation = "a&b #1 'c' 100% \\u0027+="
    base.import_files(tsv([("x", relation, "y"), ("z", "other", "y")]))
    write_proposals(base, [("z", relation, "new"), ("x", "other", "y")], values=["new"])
    expect(show_proposals(page, kbc("browse", "--relation", relation, "--json"))[0]).to_have_count(1)
    expect(page.locator(f"g.node:has(circle[fill='{STYLE['node.ProposedValue']['color']}'])")).to_have_text("new")
