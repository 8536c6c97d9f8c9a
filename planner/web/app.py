"""The application: its pages, its guards, and what it shows of an error."""

import hashlib
import mimetypes
from pathlib import Path
from urllib.parse import urlsplit

from flask import Flask, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

import planner
from planner import phrases
from planner.errors import InputError
from planner.inputs.quotes.column_names import MEANINGS
from planner.key_names import SECTIONS, with_its_title
from planner.reporting.html.page import markup, stylesheet
from planner.web import guards, wording
from planner.web.form import FIRST
from planner.web.pages import catalog, file_jobs, files, home, options, projects, purchase, quotes, results
from planner.web.pages.common import say
from planner.workspace.consequences import WouldBreakError
from planner.workspace.purchase import why_not_approved
from planner.workspace.storage import NotThereError
from planner.workspace.workspace import Workspace

# For all the files of one upload, and for a project's zip. Each file is held to its reader's limit too.
MOST_REQUEST_BYTES = 250_000_000
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_EXPLAINED = {
    404: "Nothing is at this address. If it was deleted, it may still be in the trash.",
    413: f"That is more than {MOST_REQUEST_BYTES // 10**6} MB, the most that one upload may be.",
    500: "The planner has a fault here. Your files are unchanged, and the terminal that serves this page has the details.",
}


def create_app(workspace: Workspace, host: str = "127.0.0.1") -> Flask:
    # Windows takes these from its registry, where a wrong type would make the browser refuse the file.
    for ending, kind in _STATIC_TYPES.items():
        mimetypes.add_type(kind, ending)
    app, digest = Flask(__name__), hashlib.sha256(workspace.token.encode()).hexdigest()
    # Cookies do not tell ports apart, so each workspace names its own.
    cookie = f"planner-{digest[:8]}"
    app.config.update(
        WORKSPACE=workspace,
        SECRET_KEY=digest[8:],
        SESSION_COOKIE_NAME=f"{cookie}-messages",
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=MOST_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=2_000_000,
        MAX_FORM_PARTS=5000,
    )
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals |= {
        "phrases": phrases,
        "version": planner.__version__,
        "blocks": markup,
        "in_words": wording.in_words,
        "column_meanings": MEANINGS,
        "why_not_approved": why_not_approved,
    }
    app.jinja_env.globals["sections"] = SECTIONS
    app.jinja_env.filters["typed"] = wording.typed
    app.jinja_env.filters["as_settings"] = wording.as_settings
    app.jinja_env.tests["within"] = lambda key, section: key not in FIRST and f"{key}.".startswith(f"{section}.")
    guards.guard(app, host, workspace.token, cookie)
    app.register_blueprint(home.pages)
    for each in (projects, purchase, options, results, quotes, files, file_jobs, catalog):
        app.register_blueprint(each.pages)
    app.add_url_rule("/report.css", "report_styles", lambda: Response(stylesheet(), mimetype="text/css"))
    app.register_error_handler(InputError, _refused)
    app.register_error_handler(OSError, _locked_out)
    app.register_error_handler(WouldBreakError, _ask_first)
    app.register_error_handler(NotThereError, lambda _: _explained(404, ""))
    app.register_error_handler(HTTPException, lambda error: _explained(error.code, error.description))
    return app


def _refused(error: InputError) -> ResponseReturnValue:
    """A form's problems are shown where it was sent from."""
    if request.method != "POST" or not request.referrer:
        return render_template("error.html", problems=error.problems), 400
    say("error", *map(with_its_title, error.problems))
    return redirect(_sent_from(), 303)


def _sent_from() -> str:
    return "/" + urlsplit(request.referrer or "")._replace(scheme="", netloc="").geturl().lstrip("/\\")


def _ask_first(error: WouldBreakError) -> ResponseReturnValue:
    return render_template("confirm.html", consequences=error.consequences, back=_sent_from())


def _locked_out(error: OSError) -> ResponseReturnValue:
    """Windows lets no program move or replace a file that another has open, nor any folder that holds it."""
    # What is moved to the trash is the first name. What is written comes from a hidden file, and is the second.
    names = (Path(str(path)).name for path in (error.filename, error.filename2) if path)
    name = next((name for name in names if not name.startswith(".")), "A file")
    hint = " Is it, or a file in it, open in another program?" if isinstance(error, PermissionError) else ""
    return _refused(InputError(f"{name} cannot be read or changed ({error.strerror or error}).{hint}"))


def _explained(code: int, description: str) -> ResponseReturnValue:
    return render_template("error.html", problems=[_EXPLAINED.get(code, description)]), code
