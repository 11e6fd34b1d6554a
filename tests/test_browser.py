"""The pages, in the Chromium that is on the PATH."""

import shutil
from itertools import pairwise

import pytest
from fakes import FakeStage
from playwright.sync_api import expect, sync_playwright
from serving import serving

from khichdi import Pipeline
from khichdi.formats import html
from khichdi.formats.html.report import report
from khichdi.metrics.mixing import Mixing

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

NLP = Pipeline([FakeStage()])
MARKUP = (
    """kal </text></svg><script>document.title='x'</script><img src=x onerror="document.title='x'"> &amp;"""
)
WIDE = "WWWMMM mummy विश्वविद्यालय ओऔआख 😂😂👨‍👩‍👧🇮🇳 https://example.com/a/very/long/path 1,00,000 krdo"
POSTS = [MARKUP, WIDE, "", "yaar kal ka match " * 60]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def tab(browser):
    with browser.new_page() as tab:
        tab.requested, tab.failures = [], []
        tab.on("request", lambda request: tab.requested.append(request.url))
        tab.on("pageerror", lambda error: tab.failures.append(error))
        yield tab
        assert tab.failures == []


def show(tab, tmp_path, parts):
    path = tmp_path / "page.html"
    path.write_text("".join(parts), "utf-8")
    tab.goto(path.as_uri())
    assert tab.requested == [path.as_uri()]
    assert tab.locator("script, img").count() == 0


def test_posts_stay_text_and_long_trees_scroll_within_the_page(tab, tmp_path):
    show(tab, tmp_path, html.page(NLP.pipe(POSTS)))
    assert tab.locator(".k-text").all_text_contents() == POSTS
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert tab.locator(".k-scroll").last.evaluate("box => box.scrollWidth > 5 * box.clientWidth")


def test_words_fit_their_boxes_and_do_not_overlap(tab, tmp_path):
    show(tab, tmp_path, html.page([NLP(WIDE)]))
    edges = "all => all.map(e => e.getBoundingClientRect()).map(box => [box.left, box.right])"
    words, forms, chips = (tab.locator(name).evaluate_all(edges) for name in ("svg g", ".k-form", ".k-chip"))
    assert len(words) >= 8
    assert all(before[1] <= after[0] for before, after in pairwise(words))
    assert all(chip[0] <= form[0] < form[1] <= chip[1] for form, chip in zip(forms, chips, strict=True))


def test_a_notebook_fragment_brings_its_colours_and_leaves_the_page_alone(tab, tmp_path):
    show(tab, tmp_path, ['<meta charset="utf-8"><p id="own">x</p>', NLP("kal match")._repr_html_()])
    fills = tab.locator(".k-chip").evaluate_all("all => all.map(e => getComputedStyle(e).fill)")
    assert len(set(fills) - {"rgb(0, 0, 0)"}) == 2
    expect(tab.locator("#own")).to_have_css("color", "rgb(0, 0, 0)")


def test_the_report_has_its_plots_and_posts_stay_text(tab, tmp_path):
    corpus = Mixing()
    show(tab, tmp_path, report(((doc, corpus.add(doc)) for doc in NLP.pipe(POSTS * 26)), corpus))
    assert tab.locator("svg.k-plot").count() == 4
    assert tab.locator("td[dir]").all_text_contents() == POSTS * 26
    assert f"{corpus.cmi:.1f}" in tab.locator(".k-tiles b").all_text_contents()


def test_typing_into_the_services_page(tab):
    with serving(NLP, body_bytes=1000) as url:
        tab.goto(url)
        expect(tab.locator(".k-form").first).to_have_text("yaar")
        tab.get_by_role("textbox").fill("ghar chalo plz")
        expect(tab.locator(".k-norm")).to_have_text(["घर", "चलो", "please"])
        expect(tab.locator(".k-arc")).to_have_count(3)
        expect(tab.get_by_role("row").last).to_contain_text("please")

        tab.get_by_role("textbox").fill("kal " * 300)
        expect(tab.get_by_role("alert")).to_contain_text("over the limit")
        expect(tab.locator("svg")).to_have_count(0)

        tab.get_by_role("textbox").fill(MARKUP)
        expect(tab.locator(".k-text")).to_have_text(MARKUP)
        assert (tab.title(), tab.locator("#result :is(img, script)").count()) == ("Khichdi", 0)
        assert all(requested.startswith(url) for requested in tab.requested)
