"""What Windows does differently, imitated on any system."""

import errno
import mimetypes
from pathlib import Path
from unittest import mock

import pytest

from planner.workspace import runs
from tests.buyer import Buyer, messages


def test_the_script_keeps_its_type_whatever_the_registry_says(workspace):
    mimetypes.add_type("text/plain", ".js")
    assert Buyer(workspace).get("/static/page.js").content_type == "text/javascript"


@pytest.mark.parametrize(("platform", "flags"), [("win32", 0x08000200), ("linux", 0)])
def test_a_worker_leaves_the_servers_console(platform, flags, tmp_path):
    with mock.patch("sys.platform", platform), mock.patch("subprocess.Popen") as started:
        runs.launch(tmp_path)
    assert (started.call_args.kwargs["creationflags"], started.call_args.kwargs["start_new_session"]) == (flags, True)


def test_a_projects_jobs_are_cancelled_before_it_is_deleted(buyer, workspace, monkeypatch):
    monkeypatch.setattr(runs, "launch", lambda folder: None)
    buyer.plan()
    assert buyer.last_run.outcome.state == "running"
    buyer.post(f"/delete/{buyer.project.id}")
    workspace.trash.restore(next(iter(workspace.trash)).id)
    assert buyer.last_run.outcome.state == "cancelled"


def test_a_folder_that_is_in_use_gives_a_message_and_stays(buyer, workspace, monkeypatch):
    def replace(path, target, original=Path.replace):
        if path == buyer.project.folder:
            raise PermissionError(errno.EACCES, "Access is denied", str(path), None, str(target))
        return original(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    (told,) = messages(buyer.post(f"/delete/{buyer.project.id}"), "error")
    assert told.startswith(buyer.project.id) and "open in another program" in told
    assert (len(workspace.projects()), list(workspace.trash)) == (1, [])
