"""Using the page as a browser without scripts does."""

from pathlib import Path

from jinja2 import MemcachedBytecodeCache
from webtest import TestApp

from planner.web.app import create_app
from planner.workspace.options import options_of
from planner.workspace.runs import runs_of

SCENARIOS = Path(__file__).parents[1] / "scenarios"
RESELLER, OPTICS = (SCENARIOS / "quotes" / name for name in ("reseller-a.csv", "optics-b.csv"))
SMALL = {"cluster.gpus": "64", "cluster.system": "dgx-h100", "fabric.switches": ["qm9700"]}


class _InMemory(dict):
    set = dict.__setitem__


_COMPILED = MemcachedBytecodeCache(_InMemory())


def said(page):
    return " ".join(page.html.main.get_text(" ").split())


def messages(page, tone):
    return [
        " ".join(each.get_text().split())
        for each in page.html.select(f".message.{tone}")
        if each.get("id") != "offline"
    ]


def form_of(page):
    return next(form for form in page.forms.values() if "base" in form.fields or "was:id" in form.fields)


def fill(form, fields):
    for name, value in fields.items():
        if isinstance(value, list):
            assert set(value) <= {box._value for box in form.fields[name]}
            for box in form.fields[name]:
                box.checked = box._value in value
        else:
            form[name] = value
    return form


class Buyer:
    def __init__(self, workspace, project=None):
        app = create_app(workspace)
        app.testing, app.jinja_env.bytecode_cache = True, _COMPILED
        self.browser, self.project = TestApp(app), project or workspace.create("Purchase")

    def address(self, path):
        return path if path.startswith("/") else f"/projects/{self.project.id}/{path}"

    def get(self, path="", **more):
        return self.browser.get(self.address(path), **more)

    def post(self, path, fields=None, **more):
        headers = {"Referer": f"http://localhost{self.address('')}"}
        return self.browser.post(self.address(path), fields or {}, headers, **more).maybe_follow()

    def upload(self, path, *files, **fields):
        """Each file is a path, or a name and its text."""
        named = ((each.name, each.read_bytes()) if isinstance(each, Path) else each for each in files)
        sent = [("files", name, text.encode() if isinstance(text, str) else text) for name, text in named]
        return self.post(path, fields, upload_files=sent)

    def option(self, name):
        return next(each for each in options_of(self.project) if each.name == name)

    def form(self, name=""):
        return form_of(self.get(f"options/{self.option(name).id}/edit" if name else "options/new"))

    def save(self, form, fields=None, action="save", **more):
        return fill(form, fields or {}).submit("action", value=action, **more).maybe_follow()

    def plan(self, name="Small", **fields):
        return self.save(self.form(), SMALL | {"name": name} | fields, "plan")

    def press(self, page, label):
        """Sends the form of the first button that has these words."""
        button = next(each for each in page.html.select("button") if label in each.get_text())
        form = button.find_parent("form")
        fields = [(each["name"], each["value"]) for each in form.select("input[type=hidden]")]
        return self.post(form["action"], fields + ([(button["name"], button["value"])] if button.get("name") else []))

    def undo(self, page):
        return self.post(page.html.select_one(".message form")["action"])

    @property
    def last_run(self):
        return runs_of(self.project)[0]

    def download(self, name):
        return self.get(f"results/{self.last_run.id}/files/{name}").body
