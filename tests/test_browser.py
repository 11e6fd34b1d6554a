"""The pages, in the Chromium that is on the PATH."""

import json
import shutil
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import GatedStage, serving
from shell_fakes import ScriptedPipeline

from khichdi import Pipeline
from khichdi.formats import html
from khichdi.formats.conllu import to_conllu
from khichdi.formats.html.report import report
from khichdi.metrics.mixing import Mixing
from khichdi.web import page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

NLP = ScriptedPipeline()
MARKUP = (
    """kal </text></svg><script>document.title='x'</script><img src=x onerror="document.title='x'"> &amp;"""
)
WIDE = "WWWMMM mummy विश्वविद्यालय ओऔआख 😂😂👨‍👩‍👧🇮🇳 https://example.com/a/very/long/path 1,00,000 krdo"
POSTS = [MARKUP, WIDE, "", "yaar kal ka match " * 15]
BOXES = "all => all.map(e => e.getBoundingClientRect().toJSON())"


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


def boxes(tab, selector):
    return tab.locator(selector).evaluate_all(BOXES)


def test_posts_stay_text(tab, tmp_path):
    show(tab, tmp_path, html.page(NLP.pipe(POSTS)))
    assert tab.locator(".k-text").all_text_contents() == POSTS


@pytest.mark.parametrize(("width", "media"), [(320, "screen"), (1400, "screen"), (700, "print")])
def test_a_whole_tree_is_within_the_page_at_any_width(tab, tmp_path, width, media):
    tab.set_viewport_size({"width": width, "height": 8000})
    tab.emulate_media(media=media)
    show(tab, tmp_path, html.page(NLP.pipe(POSTS)))
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    drawn = boxes(tab, ".k-arc, .k-word > :not(.k-about)")
    assert all(0 <= box["left"] < box["right"] <= width for box in drawn)
    for before, after in pairwise(boxes(tab, ".k-word")):
        assert before["right"] <= after["left"] + 0.1 or before["bottom"] <= after["top"] + 0.1


@pytest.mark.parametrize(("width", "start", "end"), [(1200, "left", "right"), (320, "top", "bottom")])
def test_arcs_join_the_middles_of_their_words_across_and_downwards(tab, tmp_path, width, start, end):
    heads = [3, 1, 0, 6, 6, 3, 3]
    doc = NLP("yaar kal amazing ka match ghar chalo")
    [sentence] = doc.sentences
    sentence.tokens = [token._replace(head=head) for token, head in zip(sentence.tokens, heads, strict=True)]
    tab.set_viewport_size({"width": width, "height": 900})
    show(tab, tmp_path, html.page([doc]))
    middles = [(box[start] + box[end]) / 2 for box in boxes(tab, ".k-word")]
    assert all(before + 20 < after for before, after in pairwise(middles))
    for own, head, arc in zip(middles, heads, boxes(tab, ".k-arc"), strict=True):
        ends = sorted([own, middles[head - 1] if head else own])
        assert [arc[start], arc[end]] == pytest.approx(ends, abs=8)


def test_a_relation_wraps_only_before_its_subtype(tab, tmp_path):
    doc = NLP("yaar kal ka match ghar chalo")
    relations = ["root", "compound", "reparandum", "dislocated", "acl:relcl", "compound:prt"]
    [sentence] = doc.sentences
    sentence.tokens = [t._replace(deprel=name) for t, name in zip(sentence.tokens, relations, strict=True)]
    tab.set_viewport_size({"width": 320, "height": 900})
    show(tab, tmp_path, html.page([doc]))
    heights = [box["height"] for box in boxes(tab, ".k-deprel")]
    assert [round(height / heights[0]) for height in heights] == [1, 1, 1, 1, 1, 2]


def test_a_pictures_words_fit_their_boxes(tab, tmp_path):
    show(tab, tmp_path, ['<meta charset="utf-8">', html.picture(*NLP(WIDE).sentences)])
    forms, chips = boxes(tab, ".k-form"), boxes(tab, "rect:has(+ .k-form)")
    assert len(forms) >= 8
    for form, chip in zip(forms, chips, strict=True):
        assert chip["left"] <= form["left"] < form["right"] <= chip["right"]


def test_a_word_explains_itself_to_touch_and_to_the_keyboard(browser, tmp_path):
    (tmp_path / "page.html").write_text("".join(html.page([NLP("ghar relax")])), "utf-8")
    with browser.new_page(has_touch=True, viewport={"width": 360, "height": 800}) as tab:
        tab.goto((tmp_path / "page.html").as_uri())
        card = tab.locator(".k-about:visible")
        expect(card).to_have_count(0)
        tab.locator(".k-word").first.tap()
        expect(card).to_be_in_viewport(ratio=1)
        expect(card).to_contain_text("Language: Hindi · 99% sure")
        expect(card).to_contain_text("Features: masculine, singular")
        tab.keyboard.press("Tab")
        expect(card).to_contain_text("Depends on: ghar · 50% sure")
        tab.locator("summary").tap()
        expect(card).to_have_count(0)
        expect(tab.get_by_text("main word of the sentence", exact=True)).to_be_visible()


def test_the_theme_follows_the_system_but_paper_stays_light(tab, tmp_path):
    show(tab, tmp_path, html.page([NLP("kal")]))
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator(".k-post")).to_have_css("background-color", "rgb(30, 33, 38)")
    tab.emulate_media(media="print")
    expect(tab.locator(".k-post")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_only_doubtful_posts_can_be_shown_and_they_keep_their_numbers(tab, tmp_path):
    docs = list(NLP.pipe(["kal k-doubt", "relax", "ghar", "chalo"]))
    [token] = docs[3].tokens
    docs[3].sentences[0].tokens = [token._replace(confidence=token.confidence._replace(head=0.1))]
    show(tab, tmp_path, html.page(docs))

    def shown(choice):
        tab.get_by_label(choice).check()
        # Generated text is in no element, but a screen reader is given it.
        nodes = tab.context.new_cdp_session(tab).send("Accessibility.getFullAXTree")["nodes"]
        texts = [node["name"]["value"] for node in nodes if node["role"]["value"] == "StaticText"]
        return sorted(filter(str.isdigit, texts)), tab.locator(".k-text:visible").all_text_contents()

    assert shown("Any doubt") == (["2", "4"], ["relax", "chalo"])
    assert shown("Doubtful language or spelling") == (["2"], ["relax"])
    assert shown("All posts") == (["1", "2", "3", "4"], [doc.text for doc in docs])


def test_a_notebook_fragment_brings_its_colours_and_leaves_the_page_alone(tab, tmp_path):
    show(tab, tmp_path, ['<meta charset="utf-8"><p id="own">x</p>', NLP("kal match")._repr_html_()])
    fills = tab.locator(".k-form").evaluate_all("all => all.map(e => getComputedStyle(e).backgroundColor)")
    assert len(set(fills) - {"rgba(0, 0, 0, 0)"}) == 2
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
        expect(tab.get_by_role("status")).to_contain_text("A sample")
        tab.get_by_role("textbox").fill(tab.get_by_role("textbox").get_attribute("placeholder"))
        expect(tab.get_by_role("status")).to_be_empty()
        tab.get_by_role("textbox").clear()
        tab.keyboard.type("Asha ghar chalo plz")
        expect(tab.locator("#normalized")).to_have_text("Asha घर चलो please")
        expect(tab.locator(".k-named")).to_have_text("Asha person")
        expect(tab.locator(".k-lemma")).to_have_text("lemma: चलना")
        expect(tab.locator(".k-arc")).to_have_count(4)

        tab.get_by_role("textbox").fill("kal " * 300)
        expect(tab.get_by_role("alert")).to_contain_text("over the limit")
        expect(tab.locator(".k-word")).to_have_count(0)

        tab.get_by_role("textbox").fill(MARKUP.removeprefix("kal "))
        expect(tab.locator("#normalized")).to_have_text(MARKUP.removeprefix("kal "))
        assert (tab.title(), tab.locator("#result :is(img, script)").count()) == ("Khichdi", 0)
        assert all(requested.startswith(url) for requested in tab.requested)


def test_the_chosen_script_is_shown_copied_and_downloaded(tab):
    def download(name):
        with tab.expect_download() as started:
            tab.get_by_role("button", name=name).click()
        return started.value.path().read_text("utf-8")

    doc = NLP("kal\nghar", script="roman")
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with serving(NLP) as url:
        tab.goto(url)
        tab.get_by_role("textbox").fill(doc.text)
        tab.get_by_role("radio", name="Roman").check()
        expect(tab.locator("#normalized")).to_have_text("roman roman")
        tab.get_by_role("button", name="Copy").click()
        expect(tab.get_by_role("status")).to_have_text("Copied.")
        assert tab.evaluate("navigator.clipboard.readText()") == doc.normalized
        assert download("CoNLL-U") == to_conllu(doc, 1)
        assert json.loads(download("JSON")) == {"docs": [doc.to_dict()]}
        assert download("Picture") == html.picture(*doc.sentences)


def test_a_slow_server_never_leaves_the_last_texts_analysis(tab):
    stage = GatedStage("dheere")
    with serving(Pipeline([stage])) as url:
        tab.goto(url)
        expect(tab.locator("#normalized")).to_be_visible()
        tab.get_by_role("textbox").fill("dheere chalo")
        expect(tab.get_by_role("status")).to_have_text("Working…")
        expect(tab.locator("#result *:visible, button:enabled")).to_have_count(0)
        stage.gate.set()
        expect(tab.locator("#normalized:visible")).to_have_text("dheere चलो")


def test_a_text_that_the_browser_restores_gets_its_own_analysis(tab):
    with serving(NLP) as url:
        tab.goto(url)
        expect(tab.locator("#normalized")).to_be_visible()
        tab.get_by_role("textbox").evaluate("box => box.value = 'ghar'")  # with no event
        expect(tab.locator("#normalized")).to_have_text("घर")
        tab.get_by_role("textbox").fill("ghar chalo")
        tab.goto(f"{url}health")
        tab.go_back()
        expect(tab.get_by_role("textbox")).to_have_value("ghar chalo")
        expect(tab.locator("#normalized")).to_have_text("घर चलो")


def test_a_stopped_server_is_named_and_the_page_recovers_by_itself(tab):
    with serving(NLP) as url:
        tab.goto(url)
        expect(tab.locator("#normalized")).to_be_visible()
    tab.get_by_role("textbox").fill("ghar")
    expect(tab.get_by_role("alert")).to_contain_text("The server has stopped")
    expect(tab.locator(".k-word")).to_have_count(0)
    with serving(NLP, port=urlsplit(url).port):
        expect(tab.locator("#normalized")).to_have_text("घर")
        expect(tab.locator("#problem")).to_be_empty()


def test_a_very_long_text_is_drawn_in_part_and_says_so(monkeypatch):
    monkeypatch.setattr(page, "MOST_DRAWN", 5)
    drawn = page.analysis(NLP("kal? ghar? chalo?"))
    assert (drawn.count("k-sentence"), "2 of 3 sentences" in drawn, "चलो" in drawn) == (2, True, True)
