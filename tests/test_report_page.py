"""The page of `khichdi stats` on a phone, in the Chromium that is on the PATH."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from khichdi import Doc, Sentence, Token
from khichdi.formats.html.report import report
from khichdi.metrics.mixing import Mixing

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

WIDTH = 340
MARKUP = "<img/src=x>"
DOC = Doc(
    f"{MARKUP} karo",
    [
        Sentence(
            [
                Token(MARKUP, 0, 11, "en", upos="NOUN", head=2, deprel=MARKUP),
                Token("karo", 12, 16, "hi", upos=MARKUP, head=0, deprel="root"),
            ]
        )
    ],
)


@pytest.fixture(scope="module")
def tab():
    corpus = Mixing.of([DOC] * 12_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        tab = browser.new_page(viewport={"width": WIDTH, "height": 700})
        tab.set_content("".join(report([(DOC, corpus.add(DOC))], corpus)))
        yield tab


def test_plots_have_axis_titles_and_keys_that_fit_and_can_be_read(tab):
    titles = tab.locator(".k-axis").all_text_contents()
    assert {"number of posts", "Hindi share of the post’s words", "length in words"} <= set(titles)
    assert tab.locator(".k-swatches span").all_text_contents()[2:4] == ["Hindi (hi)", "English (en)"]
    labels = tab.locator(".k-plot text, .k-swatches span")
    for box in labels.evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())"):
        assert box["left"] >= 0 and box["right"] <= WIDTH and box["height"] >= 12
    assert tab.evaluate("document.documentElement.scrollWidth") == WIDTH


def test_examples_and_labels_stay_text(tab):
    assert tab.locator("img").count() == 0
    assert tab.locator("td.k-note").last.text_content() == f"karo → {MARKUP}"


def test_the_systems_theme_is_followed(tab):
    def brightness(selector, style):
        colour = tab.locator(selector).first.evaluate(f"e => getComputedStyle(e).{style}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    for scheme, sign in [("light", 1), ("dark", -1)]:
        tab.emulate_media(color_scheme=scheme)
        assert sign * (brightness(".k-card", "backgroundColor") - brightness(".k-axis", "fill")) > 100
