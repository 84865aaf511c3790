"""The page, in a browser."""

import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from checker import select
from game24 import write_report
from game24.report import page as page_module
from tests.commands import write_lines
from tests.reports import log, solving
from tests.solutions import worked_solution

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

TEST = select("test")
NAME = "</script><img src=x onerror='window.ran=1'>" + "long" * 20
SLIP = "4 * 5 = 21 (left: 6 10 21)"
# The slip is far down, and the same line stands in the thinking before it.
LONG = f"<think>\n{SLIP}\n</think>\n{NAME}\n" + "Let me think.\n" * 80 + SLIP + "\nHm.\n" * 80
PATH = ["4 * 5 = 20 (left: 6 10 20)", "10 - 6 = 4 (left: 4 20)", "4 + 20 = 24 (left: 24)"]
PATH += ["Answer: 4 * 5 + (10 - 6) = 24"]
A4_WITHIN_MARGINS = 688  # pixels


def tree(lines):
    others = [{"line": "4 + 5 = 9 (left: 6 9 10)", "kept": True}, {"line": "6 + 10 = 16"}]
    return [*others, {"line": lines[0], "kept": True, "children": tree(lines[1:])}] if lines else []


def usage(tokens):
    return {"calls": 100, "tokens": tokens, "cost": 1.5}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    lines = [
        *log("good", TEST, usage=usage(900), finish="stop"),
        *log("search", TEST[:1], lambda _: "\n".join(PATH), method="tot_bfs_b5", tree=tree(PATH)),
        *log("search", TEST[1:], solving(TEST[:90]), method="tot_bfs_b5"),
        *log("sampled", TEST * 4, solving(()), usage=usage(10_000), settings={"seed": 0}),
        *log("sampled", TEST * 4, solving(()), usage=usage(10_000), settings={"seed": 1}),
        *log("sampled", TEST[:70], usage=usage(10_000), settings={"seed": 1}),
        *log(NAME, TEST[:99], lambda _: LONG),
        *log("counter", ["15 44 79 -> 50"]),
    ]
    write_report([write_lines(folder / "log.jsonl", lines)], folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, folder):
    page, errors, requested = browser.new_page(), [], []
    expect.set_options(timeout=30_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requested.append(request.url))
    page.goto((folder / "index.html").as_uri())
    yield page
    assert not errors
    assert page.evaluate("window.ran") is None
    assert all(url.startswith(("data:", "blob:", "file:")) for url in requested)
    page.close()


def follow(page, state):
    address = page.url.partition("#")[0]
    page.goto("about:blank")
    page.goto(f"{address}#{state}")


def test_a_response_can_be_linked_and_back_returns_to_it(page):
    page.get_by_label("Later puzzles").first.click()
    page.get_by_label(f"{TEST[95]}, #2:").click()
    chosen = page.locator("article.chosen")
    expect(chosen).to_contain_text("✗ Wrong")
    state = urlsplit(page.url).fragment
    assert parse_qs(state) == {"board": ["game24-test"], "puzzle": [TEST[95]], "row": ["2"]}
    follow(page, state)
    expect(chosen).to_be_in_viewport()
    page.get_by_role("link", name="Countdown").click()
    expect(page.locator(".ranking:visible .model b")).to_have_text(["counter"])
    page.go_back()
    expect(page.locator(".hand h4:visible")).to_have_text(f"{TEST[95]} → 24")
    expect(page.locator("output:visible")).to_have_text("51–100 of 100")


def test_empty_cells_sort_last_either_way(page):
    models = page.locator(".ranking:visible .model b")
    page.get_by_role("button", name="Tokens").click()
    expect(models).to_have_text(["sampled", "good", "search", NAME])
    page.get_by_role("button", name="Tokens").click()
    expect(models).to_have_text(["good", "sampled", "search", NAME])
    page.reload()
    expect(models).to_have_text(["good", "sampled", "search", NAME])


def test_the_failing_line_is_marked_and_in_view(page):
    follow(page, "puzzle=4+5+6+10&row=4")
    mark = page.locator("article.chosen mark")
    expect(mark).to_have_text(SLIP)
    expect(mark).to_be_in_viewport(ratio=0.9)
    above = mark.evaluate("mark => mark.previousSibling.textContent")
    assert above == LONG[: LONG.rindex(SLIP)]


def test_every_row_shows_a_right_and_a_wrong_response_where_it_has_both(page):
    follow(page, f"puzzle={TEST[69]}")
    sampled = page.locator("article[data-row='3']")
    expect(sampled).to_contain_text("1 of 9 samples")
    assert sampled.locator("pre").all_text_contents() == [
        worked_solution(TEST[69]),
        "Answer: 1 + 1",
    ]
    expect(page.locator("article:has(pre)")).to_have_count(4)


def test_the_winning_path_of_a_tree_stands_out(page):
    expect(page.locator(".tree .path > .node, .tree .path > * > .node")).to_have_text(PATH)


def test_the_grid_finds_disagreements_and_puzzles(page):
    page.get_by_label("Show").first.select_option("disagree")
    expect(page.locator("output:visible")).to_have_text("1–50 of 100")
    page.get_by_label("Find").first.fill("10 6 4 5")
    page.keyboard.press("Enter")
    expect(page.locator(".grid:visible thead th")).to_have_text(["4 5 6 10"])
    follow(page, "show=none&page=x&puzzle=<b>&sort=__proto__&board=nope")
    expect(page.locator("output:visible")).to_have_text("No such puzzle")


def test_a_phone_shows_scores_without_scrolling(page):
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator("td.success b").first).to_be_in_viewport(ratio=1)
    expect(page.locator("article").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_print_has_every_board_and_nothing_runs_off_the_page(page):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WITHIN_MARGINS, "height": 1000})
    expect(page.locator(".ranking:visible")).to_have_count(2)
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(page.locator("table, img").evaluate_all(edges)) <= A4_WITHIN_MARGINS


def test_the_links_to_files_lead_to_files(page, folder):
    links = page.locator(".files a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert {"leaderboard.tex", "figures/pass_at_k.png", "figures/nodes-countdown.svg"} <= {*links}
    assert all((folder / link).is_file() for link in links)


def test_responses_that_do_not_fit_the_page_are_read_from_beside_it(page, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "_PACKED_CHARACTERS", 0)
    monkeypatch.setattr("game24.report.draw", lambda *_: ())
    written = write_report([write_lines("log.jsonl", log("m", TEST[:1]))], tmp_path / "out")
    page.goto(written.page.as_uri())
    expect(page.locator("pre")).to_have_text(worked_solution(TEST[0]))
    shutil.rmtree("out/responses")
    page.reload()
    expect(page.locator(".puzzle")).to_contain_text("responses/0.js, which is not beside this page")
