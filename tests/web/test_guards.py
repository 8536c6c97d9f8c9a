"""Who may ask, and what becomes of names that users give."""

import io
import re
import socket
import tomllib
import zipfile
from pathlib import Path

import pytest

from planner.inputs.text import files as text_files
from planner.web import server
from planner.web.app import create_app
from planner.workspace import storage
from tests.buyer import RESELLER, messages, said

MARKUP = "<img src=x onerror=alert(1)>"


def client(workspace, host="127.0.0.1"):
    return create_app(workspace, host).test_client()


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("127.0.0.1:8501", 200),
        ("localhost:9000", 200),
        ("[::1]:8501", 200),
        ("elsewhere.invalid", 400),
        ("localhost.elsewhere.invalid", 400),
        ("192.0.2.1", 400),
        ("", 400),
    ],
)
def test_a_foreign_host_is_refused(host, status, workspace):
    assert client(workspace).get("/", environ_overrides={"HTTP_HOST": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://localhost:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_every_post_from_another_site_is_refused(headers, workspace):
    app = create_app(workspace)
    rules = [rule.rule for rule in app.url_map.iter_rules() if "POST" in rule.methods]
    assert len(rules) > 20
    for rule in rules:
        address = re.sub("<.*?>", "x", re.sub(r"<any\((\w+).*?>", r"\1", rule))
        assert app.test_client().post(address, headers=headers).status_code == 403
    assert not workspace.projects()
    assert app.test_client().post("/projects", headers={"Origin": "http://localhost"}).status_code == 303


def test_on_another_address_it_takes_the_token(workspace):
    project, visitor = workspace.create("Secret"), client(workspace, "0.0.0.0")
    for address in (
        "/",
        "/?token=wrong",
        "/?token=%C3%A9",
        f"/projects/{project.id}/",
        f"/projects/{project.id}/zip",
        "/projects/none/",
    ):
        answer = visitor.get(address)
        assert (answer.status_code, "Secret" in answer.text) == (401, False)
    assert visitor.post("/projects").status_code == 401
    assert "Secret" in visitor.get(f"/?token={workspace.token}", follow_redirects=True).text
    assert visitor.get("/", headers={"Host": "elsewhere.invalid"}).status_code == 400


def test_names_stay_text_and_stay_in_the_project(buyer, workspace):
    buyer.post("rename", {"name": f"../{MARKUP}"})
    buyer.upload(
        "files/quotes",
        (f"../../{MARKUP}.csv", f"Supplier,Part Number,Unit Price\n{MARKUP},MQM9700-NS2F,9\n{MARKUP},{MARKUP},9\n"),
    )
    (name,) = (each.partition("/")[2] for each in buyer.project.files("quotes"))
    for page in (
        buyer.plan(f"../{MARKUP}"),
        buyer.get(),
        buyer.get("/"),
        buyer.get("quotes"),
        buyer.get(f"quotes/{name}"),
    ):
        assert MARKUP in said(page)
        assert not page.html.select("img")
    assert [each.name for each in workspace.folder.parent.iterdir()] == ["workspace"]
    assert storage.listed(workspace.folder) == [buyer.project.folder]


@pytest.mark.parametrize(
    "path",
    [
        "files/quotes/..",
        "files/quotes/..%2Fproject.json",
        "options/..%2F.token",
        "results/../files/x",
        "/projects/../",
        "/projects/.trash/",
    ],
)
def test_an_address_is_never_a_path(path, buyer):
    buyer.get(path, status=404)


@pytest.mark.parametrize(
    "vary",
    [
        "prices={}",
        "site.floor={}",
        "site={{floor: {}}}",
        "standing={}",
        "standing.files={}",
        "baseline={}",
        "Quotes={}",
        "Floor sheet={}",
    ],
)
def test_a_sweep_opens_no_file(vary, buyer):
    buyer.save(buyer.form(), {"name": "A", "cluster.gpus": "64"})
    page = buyer.post(f"options/{buyer.option('A').id}/studies/sweep", {"vary": vary.format(RESELLER)})
    assert "may name files" in messages(page, "error")[0]


def test_a_report_from_a_zip_cannot_bring_a_script(buyer):
    buyer.plan()
    buyer.last_run.file("report.html").write_text(
        f"<p>Kept</p><script>alert(1)</script>{MARKUP}<form action=/x><svg onload=alert(1)>"
    )
    page = buyer.get(f"results/{buyer.last_run.id}")
    assert "Kept" in said(page) and "alert(1)" not in page.text
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert (
        buyer.get(f"results/{buyer.last_run.id}/files/report.html")
        .headers["Content-Disposition"]
        .startswith("attachment")
    )


def test_a_zip_cannot_write_outside_its_project(buyer, workspace):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("project.json", '{"format": 1}')
        archive.writestr("../outside.txt", "")
    assert "outside the project" in messages(buyer.upload("/unzip", ("p.zip", zipped.getvalue())), "error")[0]
    assert storage.listed(workspace.folder) == [buyer.project.folder]


@pytest.mark.parametrize(("file", "megabytes"), [("big.yaml", 1), ("halls/big.csv", 5), ("quotes/big.csv", 50)])
def test_a_zip_is_held_to_its_readers_limits(buyer, workspace, file, megabytes):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("project.json", '{"format": 1}')
        archive.writestr(file, " " * (megabytes * 1_000_000 + 1))
    (message,) = messages(buyer.upload("/unzip", ("p.zip", zipped.getvalue())), "error")
    assert f"{file} unpacks to more than {megabytes} MB" in message
    assert storage.listed(workspace.folder) == [buyer.project.folder]


@pytest.mark.parametrize("path", ["scenarios", "files/quotes", "files/catalogs", "files/halls", "files/boms"])
def test_an_upload_keeps_its_readers_limit(path, buyer, monkeypatch):
    monkeypatch.setattr(text_files.read_bytes, "__defaults__", (10,))
    assert messages(buyer.upload(path, ("big.csv", "a,b\n" * 9)), "error")[0].startswith("big.csv: is larger")
    assert [each.name for each in storage.listed(buyer.project.folder)] == ["project.json"]


@pytest.mark.parametrize(("host", "is_open"), [("127.0.0.1", False), ("localhost", False), ("0.0.0.0", True)])
def test_serve_warns_and_gives_the_token_where_others_can_reach_it(host, is_open, cli, workspace, monkeypatch):
    monkeypatch.setattr(server, "listen", lambda *_: socket.socket())
    monkeypatch.setattr(server, "run", lambda *_: None)
    code, printed, errors = cli("serve", "--workspace", workspace.folder, *["--host", host] * (host != "127.0.0.1"))
    assert (code, "Warning: other computers" in errors, workspace.token in printed) == (0, is_open, is_open)
    assert is_open or f"http://{host}:8501 " in printed


def test_a_taken_port_is_bad_input(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, errors = cli("serve", "--port", taken.getsockname()[1], "--workspace", "here")
    assert (code, "is taken" in errors) == (2, True)


def test_the_page_needs_no_extra():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert {"flask", "nh3", "waitress"} <= {each.partition(">")[0] for each in project["dependencies"]}
    assert project["optional-dependencies"]["web"] == []
