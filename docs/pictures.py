"""Redraw the README's pictures with the shipped model: `python docs/pictures.py`. It needs Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import khichdi
from khichdi.formats import html

TREE_TEXT = "yaar kal ka match kisne dekha? it ws amazing"
PAGE_TEXT = "Ravi ne kal Delhi me match dekha, it ws amazing"
MOST_BYTES = 150_000


def draw_tree(path: Path) -> None:
    path.write_text(html.picture(*khichdi.load()(TREE_TEXT).sentences), "utf-8")


def photograph(url: str) -> bytes:
    with sync_playwright() as playwright:
        # Without a Chromium on the PATH, Playwright looks for its own.
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 900, "height": 400})
        tab.goto(url)
        tab.get_by_role("textbox").fill(PAGE_TEXT)
        tab.get_by_role("textbox").blur()
        tab.locator("#result[aria-busy=false] .k-word").first.wait_for()
        return tab.screenshot(full_page=True)


def draw_page(path: Path) -> None:
    command = [sys.executable, "-m", "khichdi", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stderr.readline() if server.stderr else ""
            if not (url := re.search(r"http://\S+", greeting)):
                sys.exit(f"the service did not start: {greeting}")
            png = photograph(url[0])
        finally:
            server.terminate()
    if len(png) > MOST_BYTES:
        sys.exit(f"{path.name} would be {len(png):,} bytes, over the limit of {MOST_BYTES:,}")
    path.write_bytes(png)


if __name__ == "__main__":
    draw_tree(Path(__file__).with_name("parse.svg"))
    draw_page(Path(__file__).with_name("page.png"))
