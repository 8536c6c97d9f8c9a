"""The page as a buyer uses it: served by ``planner serve``, in headless Chromium."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from planner import phrases
from tests.buyer import OPTICS, SCENARIOS

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_SECONDS = 120
TUTORIAL = SCENARIOS / "tutorial"

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Server:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder, self.address = folder, f"http://127.0.0.1:{self.port}"

    def start(self):
        command = [sys.executable, "-m", "planner", "serve", "--port", str(self.port), "--workspace", self.folder]
        self.process = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)})
        wait_until(self._is_listening)

    def _is_listening(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def workers(self):
        running = psutil.process_iter(["cmdline"])
        return [
            each
            for each in running
            if f"planner.workspace.worker {self.folder}" in " ".join(each.info["cmdline"] or ())
        ]


@pytest.fixture
def server(tmp_path):
    (started := Server(tmp_path / "workspace")).start()
    yield started
    started.kill()
    for worker in started.workers():
        worker.kill()


@pytest.fixture
def page(server):
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        context, requests, errors = browser.new_context(viewport={"width": 1280, "height": 900}), [], []
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", lambda request: requests.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda told: errors.append(told.text) if "Content Security Policy" in told.text else None)
        (opened := context.new_page()).goto(server.address)
        yield opened
        browser.close()
    assert not errors
    assert all(url.startswith(f"{server.address}/") for url in requests)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def download(page, name):
    with page.expect_download() as event:
        page.get_by_role("link", name=name, exact=True).click()
    return event.value.path().read_bytes()


def planned(page):
    """Its totals, once the page shows them."""
    expect(page.locator("[data-watch]")).to_have_count(0)
    expect(page.get_by_text("Proven optimal", exact=True)).to_be_visible()
    totals = json.loads(download(page, "Plan as JSON"))["totals"]
    expect(page.locator(".figures")).to_contain_text(phrases.money(totals["tco"], "USD"))
    return totals


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.set_viewport_size({"width": 1280, "height": 900})


def command(folder, *arguments):
    """Runs ``planner`` in a folder."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-m", "planner", *arguments], cwd=folder, env=environment, check=True)


def totals_by_command(folder, out, *arguments):
    command(folder, "plan", *arguments, "--out", out)
    return json.loads((folder / out / "plan.json").read_bytes())["totals"]


def assert_next_step(page, name):
    follow(page, "Purchase")
    expect(page.locator("[aria-current=step]")).to_have_text(name)
    assert_fits_a_phone(page)


def upload_quotes(page, *names):
    page.get_by_label("Quotes as Excel").set_input_files([TUTORIAL / name for name in names])
    press(page, "Upload")
    assert_fits_a_phone(page)


def assert_orders_are_the_commands(page, folder, plan):
    command(folder, "export", f"{plan}/plan.json", "--format", "orders", "--out", f"{plan}-orders")
    orders = sorted((folder / f"{plan}-orders").glob("*order-*.csv"))
    assert len(orders) == 2
    expect(page.get_by_role("group", name="To send to a supplier").get_by_role("link")).to_have_count(4)
    for order in orders:
        assert download(page, order.name) == order.read_bytes()
    assert_fits_a_phone(page)


@pytest.mark.slow
def test_the_tutorials_purchase_outlasts_a_restart_and_has_the_commands_figures(page, server, tmp_path):
    page.get_by_label("An empty project").fill("Research cluster")
    press(page, "Create")
    assert_next_step(page, "Requirements")
    page.get_by_label("Add options from a scenario file").set_input_files(TUTORIAL / "cluster.yaml")
    press(page, "Add")
    assert_next_step(page, "Options")
    press(page, "Plan it")
    assert planned(page) == totals_by_command(tmp_path, "first", TUTORIAL / "cluster.yaml")

    assert_next_step(page, "Request for quotes")
    assert download(page, "Request for quotation").startswith(b"PK")
    follow(page, "Upload the replies")
    upload_quotes(page, "reseller-e.csv", "optics-f.csv", "integrator-g.csv")
    assert_next_step(page, "Replies")
    press(page, "Plan on the quotes")
    planned(page)

    assert_next_step(page, "Negotiation")
    press(page, "Negotiate")
    expect(page.locator(".report .decision")).to_be_visible()
    assert_fits_a_phone(page)
    quotes = [f"--prices={TUTORIAL / name}.csv" for name in ("reseller-e", "optics-f", "integrator-g")]
    command(tmp_path, "negotiate", TUTORIAL / "cluster.yaml", *quotes, "--out", "talks")
    by_command = json.loads((tmp_path / "talks" / "negotiation.json").read_bytes())
    assert json.loads(download(page, "negotiation.json"))["suppliers"] == by_command["suppliers"]

    assert_next_step(page, "Approval")
    follow(page, "Enter agreed terms")
    terms = {"name": "Reseller E", "fees": "Staging: 6000", "deposit": "30%", "order_discount": "rate: 3%"}
    for key, value in terms.items():
        page.locator(f"[name='purchasing.suppliers.0.{key}']").fill(value)
    press(page, "Save and plan")
    discount = "purchasing.suppliers.Reseller E.order_discount={rate: 3%}"
    assert planned(page) == totals_by_command(tmp_path, "approved", TUTORIAL / "quoted.yaml", "--set", discount)
    assert_fits_a_phone(page)
    press(page, "Approve")

    server.kill()
    server.start()
    assert_next_step(page, "Orders")
    press(page, "Make the orders")
    assert_orders_are_the_commands(page, tmp_path, "approved")

    assert_next_step(page, "Changes")
    follow(page, "Upload a revised quote")
    upload_quotes(page, "optics-f-revised.csv")
    press(page, "It is a revision of optics-f.csv")
    assert_next_step(page, "Changes")
    follow(page, "Change the requirements")
    page.locator("[name='cluster.gpus']").fill("256")
    press(page, "Save and plan")
    baseline = "--baseline", "approved/plan.json"
    assert planned(page) == totals_by_command(tmp_path, "changed", TUTORIAL / "changed.yaml", *baseline)
    assert_fits_a_phone(page)

    assert_next_step(page, "Changes")
    press(page, "What changed")
    expect(page.locator(".report .decision")).to_be_visible()
    assert_fits_a_phone(page)
    command(tmp_path, "diff", "approved/plan.json", "changed/plan.json", "--out", "difference")
    by_command = json.loads((tmp_path / "difference" / "diff.json").read_bytes())
    assert json.loads(download(page, "diff.json"))["capex"] == by_command["capex"]
    follow(page, "Purchase")
    follow(page, "Review and approve")
    press(page, "Approve the change")
    press(page, "Make the change orders")
    assert_orders_are_the_commands(page, tmp_path, "changed")

    assert_next_step(page, "Changes")
    page.get_by_label("extend it to").fill("288")
    press(page, "Plan the extension")
    extension = "--gpus", "288", "--set", "cluster.system=hgx-h200", "--set", "standing.files=changed/plan.json"
    assert planned(page) == totals_by_command(tmp_path, "extended", *extension)
    assert_next_step(page, "Request for quotes")


@pytest.mark.slow
def test_a_job_and_a_form_outlast_a_restart_and_a_lost_connection(page, server):
    assert_fits_a_phone(page)
    page.keyboard.type("64\n")
    page.wait_for_url("**/options/*")
    listed, option = planned(page), page.url
    assert download(page, "Request for quotation").startswith(b"PK")

    follow(page, "Quotes")
    text = b"Supplier,Part Number,Unit Price\nReseller A,MCX71505AS-WEAT,1200\n"
    files = [(OPTICS.name, OPTICS.read_bytes()), ("a.csv", text)]
    page.get_by_label("Quotes as Excel").set_input_files(
        [{"name": name, "mimeType": "text/csv", "buffer": each} for name, each in files]
    )
    press(page, "Upload")
    follow(page, "a.csv")
    assert_fits_a_phone(page)
    press(page, "It is NVIDIA ConnectX-7 400G QSFP112 (cx7-400-qsfp112)")
    page.goto(option)
    expect(page.get_by_text("Stale", exact=True)).to_be_visible()
    press(page, "Plan again")
    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    server.start()
    quoted = planned(page)
    assert quoted["tco"] < listed["tco"]
    assert_fits_a_phone(page)

    press(page, "Copy")
    assert_fits_a_phone(page)
    page.get_by_label("Name of the option").fill("After the outage")
    page.context.set_offline(True)
    page.get_by_role("button", name="Save and plan").click()
    expect(page.locator("#offline")).to_be_visible()
    server.kill()
    server.start()
    page.context.set_offline(False)
    press(page, "Save and plan")
    expect(page.locator("h1").first).to_have_text("After the outage")
    assert planned(page) == quoted

    follow(page, "Purchase")
    assert_fits_a_phone(page)
    for box in page.get_by_role("checkbox").all():
        box.check()
    press(page, "Compare")
    assert download(page, "Workbook").startswith(b"PK")
    expect(page.locator(".report").last).to_contain_text(phrases.money(quoted["tco"], "USD"))


def test_a_long_job_outlives_its_tab_and_cancel_ends_its_process(page, server):
    with page.expect_navigation():
        page.get_by_role("button", name="131072-frontier").click()
    page.get_by_text("Study this option").click()
    page.get_by_label("Vary a key").fill(f"cluster.gpus={','.join(str(60_000 + 999 * step) for step in range(200))}")
    press(page, "Sweep")
    address, other = page.url, page.context.new_page()
    page.close()
    other.goto(address)
    expect(other.locator("[data-progress]")).to_contain_text("200")
    press(other, "Cancel")
    expect(other.get_by_text("The last run was cancelled.")).to_be_visible()
    wait_until(
        lambda: not [each for each in server.workers() if address.rpartition("/")[2] in each.info["cmdline"][-1]]
    )


@pytest.mark.slow
def test_a_setting_is_found_by_a_word_and_a_row_is_added(page):
    page.get_by_label("An empty project").fill("Hall B")
    press(page, "Create")
    follow(page, "New option")
    page.get_by_label("Find a setting").fill("phases")
    page.get_by_role("button", name="Add a row").first.click()
    for number, gpus in enumerate(("64", "128")):
        page.locator(f"[name='cluster.phases.{number}.year']").fill(str(number))
        page.locator(f"[name='cluster.phases.{number}.gpus']").fill(gpus)
    press(page, "Save")
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    page.goto(f"{page.url}?at=finance.tax_rate#finance.tax_rate")
    expect(page.get_by_label("Tax rate")).to_be_focused()
    expect(page.locator("[name='cluster.phases.1.gpus']")).to_have_value("128")


def test_the_finder_covers_the_main_fields_and_a_note_outlasts_a_quick_plan(page):
    page.get_by_label("An empty project").fill("Hall B")
    press(page, "Create")
    follow(page, "New option")
    finder, nothing = page.get_by_label("Find a setting"), page.get_by_text("No setting has these words")
    finder.fill("power budget")
    expect(page.locator("[name='limits.network_power']")).to_be_visible()
    expect(page.locator("[name='cluster.gpus']")).to_be_hidden()
    expect(nothing).to_be_hidden()
    finder.fill("zebra")
    expect(nothing).to_be_visible()

    finder.fill("storage other_hosts")
    page.locator("[name='networks.storage.other_hosts']").fill("4")
    expect(page.get_by_label("Storage network", exact=True)).to_be_checked()
    page.get_by_label("Storage network", exact=True).uncheck()
    finder.fill("")
    page.locator("[name='cluster.gpus']").fill("16")
    press(page, "Save and plan")
    planned(page)
    expect(page.get_by_text("The storage network is off")).to_be_visible()
    page.emulate_media(media="print")
    expect(page.get_by_text("are planning figures").last).to_be_visible()
