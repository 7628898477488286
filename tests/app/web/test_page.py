"""The page in headless Chromium, against a live service. SCREENSHOTS names a folder to keep pictures of it in."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from scipy import ndimage

from benchmarks.harness.deployments import embedded
from shapegram.examples.leaves import example_curves
from shapegram.examples.scenes import example_photograph
from shapegram.io.writing import write_curves
from tests.library.io.making import SQUARE, disc, lines, saved

PATIENCE = 120_000
MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the page's tests need chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page that must raise no error, open no alert and fetch nothing from outside."""
    page = browser.new_page(viewport={"width": 1280, "height": 860})
    page.set_default_timeout(PATIENCE)
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.dismiss()))
    page.on("request", lambda sent: re.match(r"http://127\.0\.0\.1:|blob:|data:", sent.url) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


def photograph(seed):
    """One patterned card, somewhere on a ground of its own."""
    rng = np.random.default_rng(seed)
    ground = ndimage.zoom(rng.uniform(90, 160, (6, 8)), 32, order=1)
    card = ndimage.zoom(np.random.default_rng(1000).integers(0, 2, (8, 8)) * 220.0 + 20, 14, order=0)
    top, left = rng.integers(10, 70), rng.integers(10, 130)
    ground[top : top + len(card), left : left + len(card)] = card
    return saved(ground.astype(np.uint8))


def settle(page):
    expect(page.locator('[aria-busy="true"]')).to_have_count(0)


def visit(page, server):
    page.goto(server.url)
    settle(page)


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()
    settle(page)


def look(page, name):
    assert page.get_by_role("alert").all_inner_texts() == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def drop(page, zone, files):
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [[name, list(content.encode() if isinstance(content, str) else content)] for name, content in files.items()],
    )
    page.dispatch_event(zone, "drop", {"dataTransfer": transfer})
    settle(page)


def downloaded(page, panel, format):
    with page.expect_download() as download:
        page.locator(panel).get_by_role("button", name=f"as {format}").click()
    return Path(download.value.path()).read_bytes()


def draw(page, curve):
    page.locator("#pad").scroll_into_view_if_needed()
    pad = page.locator("#pad").bounding_box()
    z = curve.z[::4] - curve.z.mean()
    z = z / abs(z).max() * pad["height"] * 0.45 + complex(pad["x"] + pad["width"] / 2, pad["y"] + pad["height"] / 2)
    page.mouse.move(z[0].real, z[0].imag)
    page.mouse.down()
    for point in z:
        page.mouse.move(point.real, point.imag)
    page.mouse.up()
    settle(page)


@pytest.mark.parametrize("width", [1280, 360])
def test_a_newcomer_does_the_whole_job(page, server, width):
    page.set_viewport_size({"width": width, "height": 860})
    visit(page, server)
    look(page, f"{width}-start")
    press(page, "Try example leaves")
    expect(page.locator("#dataset-view svg")).to_have_count(32)
    assert downloaded(page, "#data", "TPS").count(b"ID=") == 32

    press(page, "Train a grammar")
    expect(page.locator("#plot title")).to_have_count(4)
    expect(page.locator("#samples h3")).to_have_count(4)
    look(page, f"{width}-samples")

    press(page, "Accuracy", "tab")
    expect(page.locator(".confusion tbody tr")).to_have_count(4)
    look(page, f"{width}-accuracy")

    press(page, "Parse", "tab")
    assert page.locator(".parsed .lit").get_attribute("d") is None
    page.locator(".tree .branches .branches .part").first.hover()
    expect(page.locator(".parsed .lit")).to_have_attribute("d", re.compile("^M.*L"))
    look(page, f"{width}-parse")
    assert downloaded(page, "#parse", "TPS").count(b"ID=") == 32

    press(page, "Classify", "tab")
    fresh = example_curves(1, seed=9)
    draw(page, next(curve for curve in fresh if curve.label == "maple"))
    expect(page.locator("#classify td strong")).to_have_text(["maple"])
    drop(page, "#classify-drop", {"leaves.tps": write_curves(fresh, "tps")})
    expect(page.locator("#classify td strong")).to_have_text([curve.label for curve in fresh])
    look(page, f"{width}-classify")
    assert downloaded(page, "#classify", "CSV").startswith(b"name,label,confidence")

    press(page, "Detect", "tab")
    drop(page, "#detect-drop", {"ground.jpg": example_photograph()})
    expect(page.locator("#detect table")).to_contain_text("maple")
    look(page, f"{width}-detect")
    assert json.loads(downloaded(page, "#detect", "JSON"))["predictions"]

    press(page, "Rules", "tab")
    expect(page.locator("#rules img")).not_to_have_js_property("naturalWidth", 0)
    look(page, f"{width}-rules")


def test_the_tabs_and_the_tree_work_by_keyboard(page, server):
    visit(page, server)
    page.select_option("#grammars", "hand")
    settle(page)
    page.get_by_role("tab", name="Samples").focus()
    page.keyboard.press("ArrowRight")
    settle(page)
    for key in ("Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(page.locator(".tree")).to_be_focused()
    whole = page.locator(".parsed .lit").get_attribute("d")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert 0 < len(page.locator(".parsed .lit").get_attribute("d")) < len(whole)
    look(page, "hand")


def test_a_grammar_is_exported_imported_and_given_files_to_parse(page, server):
    visit(page, server)
    page.select_option("#grammars", "hand")
    settle(page)
    samples = downloaded(page, "#samples", "CSV")
    with page.expect_download() as download:
        press(page, "Export")
    with page.expect_file_chooser() as dialog:
        press(page, "Import")
    dialog.value.set_files(download.value.path())
    expect(page.get_by_role("button", name="Delete this grammar")).to_be_enabled()
    press(page, "Parse", "tab")
    drop(page, "#parse-drop", {"hands.csv": samples})
    expect(page.locator("#parse-curves option")).to_have_count(21)
    assert downloaded(page, "#parse", "TPS").count(b"ID=") == 21
    press(page, "Delete this grammar")
    look(page, "deleted")


def test_errors_and_skipped_files_appear_in_words_and_names_stay_text(page, server):
    visit(page, server)
    drop(page, "#data-drop", {"odd.csv": "0,1,4,2,5,6,1,5\n"})
    expect(page.locator("#data").get_by_role("alert")).to_contain_text("set layout")

    page.get_by_text("Formats and reading options").click()
    page.get_by_label("Layout").select_option("xxyy")
    curve = json.dumps({"name": MARKUP, "label": MARKUP, "points": SQUARE})
    drop(page, "#data-drop", {"odd.csv": "0,1,4,2,5,6,1,5\n", "a.json": curve, "empty.tps": "LM=0"})
    expect(page.locator("#dataset-view h3")).to_contain_text(MARKUP)
    page.get_by_text("1 thing left out").click()
    expect(page.locator(".skipped li")).to_contain_text("empty.tps")
    look(page, "skipped")

    before = page.locator("#datasets option").count()
    press(page, "Delete this dataset")
    expect(page.locator("#datasets option")).to_have_count(before - 1)


def test_a_folder_gives_labels_and_training_can_be_canceled(page, server, tmp_path):
    for curve in example_curves(20):
        (tmp_path / curve.label).mkdir(exist_ok=True)
        (tmp_path / curve.label / f"{curve.name}.txt").write_text(lines(curve.points))
    visit(page, server)
    with page.expect_file_chooser() as dialog:
        page.get_by_role("button", name="Choose a folder").click()
    dialog.value.set_files(tmp_path)
    expect(page.locator("#dataset-view h3")).to_contain_text(["20 outlines"] * 4)
    page.get_by_label("Learn its structure").check()
    page.get_by_role("button", name="Train a grammar").click()
    press(page, "Cancel")
    expect(page.locator("#training").get_by_role("status")).to_have_text("Canceled.")
    expect(page.get_by_role("button", name="Train a grammar")).to_be_enabled()


def test_photographs_make_a_keypoint_grammar(page, server):
    visit(page, server)
    page.get_by_label("Photographs", exact=True).check()
    drop(page, "#data-drop", {f"{number}.png": photograph(number) for number in range(6)})
    expect(page.locator("#dataset-view img")).to_have_count(6)
    press(page, "Train a grammar")
    expect(page.get_by_role("tab")).to_have_text(["Classify", "Detect", "Rules"])
    press(page, "Detect", "tab")
    drop(page, "#detect-drop", {"new.png": photograph(99)})
    expect(page.locator("#detect caption")).to_have_text("1 object found")
    look(page, "keypoints")
    press(page, "Rules", "tab")
    expect(page.get_by_alt_text("The AND-OR graph")).not_to_have_js_property("naturalWidth", 0)
    look(page, "aspects")


def test_the_page_asks_for_a_key(page, tmp_path):
    key = "k" * 40
    with embedded(tmp_path, bootstrap_key=key) as keyed:
        visit(page, keyed)
        expect(page.locator("header").get_by_role("alert")).to_contain_text("key")
        page.keyboard.type(key)
        page.keyboard.press("Enter")
        expect(page.locator("#samples svg").first).to_be_visible()
        drop(page, "#data-drop", {"disc.png": saved(disc() > 0.5)})
        expect(page.locator("#dataset-view svg")).to_have_count(1)
        press(page, "Train a grammar")
        look(page, "key")


def test_the_api_docs_need_nothing_from_outside(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/grammars/train").first).to_be_visible()


def test_warnings_and_counts_appear_beside_the_outlines(page, server):
    visit(page, server)
    ring = '<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0H9V9H0Z M3 3H6V6H3Z"/></svg>'
    drop(page, "#data-drop", {"ring.svg": ring, "sites.csv": "file,label\nring.svg,ring\nlost.svg,ring\n"})
    page.get_by_text("1 warning").click()
    expect(page.locator(".skipped li")).to_contain_text("lost.svg")
    expect(page.locator("#dataset-view")).to_contain_text("holes 1")
