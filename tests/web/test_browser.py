"""The page as a buyer uses it: served by ``planner serve``, in headless Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from planner import phrases
from tests.spreadsheets import cells, values

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_SECONDS = 180

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")


@pytest.fixture
def address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "planner", "serve", "--port", str(port)]
    server = subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)})
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_listening(port):
            assert server.poll() is None and time.monotonic() < deadline, "the server did not start"
            with suppress(subprocess.TimeoutExpired):
                server.wait(0.2)
        yield f"127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def visit(address):
    """Opens the page as a new visitor. Its ``requests`` are the addresses that all visitors asked for."""
    assert CHROMIUM, "Chromium is not installed"
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])

        def open_page():
            context = browser.new_context(viewport={"width": 1400, "height": 900})
            context.set_default_timeout(PATIENCE_SECONDS * 1000)
            context.on("request", lambda request: open_page.requests.append(request.url))
            page = context.new_page()
            page.on("websocket", lambda connection: open_page.requests.append(connection.url))
            page.goto(f"http://{address}")
            return page

        open_page.requests = []
        yield open_page
        browser.close()


def press(page, name):
    page.get_by_role("button", name=name).filter(visible=True).first.click()


def wait_until_idle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def plan(page):
    page.get_by_role("button", name="Plan", exact=True).click()


def pin(page, name):
    wait_until_idle(page)
    page.get_by_placeholder("Name this option").fill(name)
    page.get_by_placeholder("Name this option").press("Enter")
    expect(page.get_by_test_id("stText").filter(has_text=name)).to_be_attached()


def download(page, label, folder):
    wait_until_idle(page)
    with page.expect_download() as started:
        press(page, label)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_a_buyer_plans_uploads_a_quote_compares_and_downloads(visit, address, tmp_path):
    page = visit()
    page.get_by_role("textbox", name="GPUs", exact=True).fill("1024")
    page.get_by_role("textbox", name="Bandwidth per GPU").fill("400G")
    page.get_by_role("textbox", name="Power budget").fill("300 kW")
    page.keyboard.press("Enter")
    plan(page)
    report = page.frame_locator("iframe[title='The plan']")
    capex = report.locator(".figures dd").first
    expect(capex).to_contain_text("$")
    expect(report.get_by_text("limits.network_power")).to_be_visible()
    for picture in ("Topology", "Floor plan", "TCO by kind of cost", "Power by tier"):
        expect(report.get_by_role("img", name=picture)).to_be_visible()
    expect(capex).to_be_in_viewport()
    estimated = capex.inner_text().splitlines()[0]
    # As Markdown or HTML, this name would fetch a picture.
    marked_up = f"![a](http://{address}/injected) <img src=/injected>"
    pin(page, marked_up)

    page.locator(".st-key-Quotes input[type=file]").set_input_files(ROOT / "scenarios/quotes/reseller-a.csv")
    expect(page.get_by_text("The form has changed")).to_be_visible()
    plan(page)
    page.get_by_role("tab", name="Side by side").click()  # must not lose the solve
    expect(page.get_by_text("reseller-a.csv: Reseller A")).to_be_attached()
    wait_until_idle(page)
    page.get_by_role("tab", name="This plan").click()
    expect(report.get_by_role("heading", name="reseller-a.csv")).to_be_visible()
    expect(report.get_by_role("cell", name="Award", exact=True)).to_be_visible()
    quoted = capex.inner_text().splitlines()[0]
    assert quoted != estimated

    book = values(download(page, "Workbook", tmp_path))
    amounts = [cell.value for (sheet, _), cell in cells(book).items() if sheet == "Summary" and cell.data_type == "n"]
    assert quoted in [phrases.money(amount, "USD") for amount in amounts]
    assert "Award" in book.sheetnames

    pin(page, "With the quote")
    page.get_by_role("tab", name="Side by side").click()
    comparison = page.frame_locator("iframe[title='The comparison']")
    for name, amount in ((marked_up, estimated), ("With the quote", quoted)):
        expect(comparison.get_by_role("row").filter(has_text=name).first).to_contain_text(amount)
    compared = values(download(page, "Comparison workbook", tmp_path))
    assert "With the quote" in [cell.value for cell in cells(compared).values()]

    other = visit()
    expect(other.get_by_text("Pin a plan, change something")).to_be_attached()
    assert "reseller-a" not in other.content()

    fetched = [urlsplit(url) for url in visit.requests if not url.startswith(("data:", f"blob:http://{address}/"))]
    assert {url.netloc for url in fetched} == {address}
    assert not [url for url in fetched if "injected" in url.path]
