"""The script that Streamlit runs on each visit and after each change. All state is in the visitor's own session."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

import streamlit as st

from planner.errors import InputError, OutOfTimeError
from planner.web import sidebar, views
from planner.web.request import Request, RequestedPlan, plans_for

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 2.5rem 2rem 1rem; max-width: 1080px; }
[data-testid="stSidebarHeader"] { height: 1.5rem; margin-bottom: 0; }
[data-testid="stHeader"] { background: none; pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stElementContainer"]:has(iframe) { height: auto; flex: none; }
iframe { height: max(24rem, 100vh - 13.5rem) !important; border: 1px solid #E3E8EF !important; }
</style>"""
_TABS = "This plan", "Side by side"


@dataclass
class Submission:
    request: Request
    plans: list[RequestedPlan] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def _submit(request: Request) -> Submission:
    try:
        return Submission(request, plans_for(request))
    except InputError as error:
        return Submission(request, problems=error.problems)
    except OutOfTimeError as error:
        return Submission(request, problems=[f"{error}; raise the time limit under More settings"])
    except RuntimeError as error:  # the verifier's, or a solver's
        return Submission(request, problems=["this is a fault in the planner:", *str(error).splitlines()])


def _start(request: Request) -> None:
    """In a thread of its own, because any click ends this run of the script and would lose the solve."""
    st.session_state["submission"] = None  # whatever comes of this one, the last must not pass for it
    worker = ThreadPoolExecutor(max_workers=1)
    st.session_state["planning"] = worker.submit(_submit, request)
    worker.shutdown(wait=False)


def _finish(planning: Future[Submission], pinned: list[RequestedPlan]) -> None:
    with st.spinner("Planning", show_time=True):
        wait([planning])
    del st.session_state["planning"]
    st.session_state["submission"] = submission = planning.result()
    are_options = len(submission.plans) > 1
    st.session_state["tab"] = _TABS[are_options]
    if are_options:
        names = {requested.asked.name for requested in submission.plans}
        pinned[:] = [*(each for each in pinned if each.asked.name not in names), *submission.plans]


def main() -> None:
    st.set_page_config("fabric-planner", layout="wide", initial_sidebar_state=380)
    st.html(_STYLE)
    with st.sidebar:
        st.title("fabric-planner", anchor=False)
        request, pressed = sidebar.ask()
    pinned: list[RequestedPlan] = st.session_state.setdefault("pinned", [])
    with st.container():  # always there, so that the tabs keep their place and their selection
        if pressed:
            _start(request)
        if "planning" in st.session_state:
            _finish(st.session_state["planning"], pinned)
        submission: Submission | None = st.session_state.get("submission")
        if submission and submission.request != request:
            st.info("The form has changed since this result. Press **Plan** to bring it up to date.")
        if submission and submission.problems:
            st.error("Nothing was planned.")
            st.text("\n".join(f"Error: {problem}" for problem in submission.problems))
    plan_tab, pinned_tab = st.tabs(_TABS, key="tab", on_change="rerun")
    with plan_tab:
        if submission and submission.plans:
            views.show_plans(submission.plans, pinned)
        else:
            st.markdown(views.WELCOME)
    with pinned_tab:
        views.show_pinned(pinned)


if __name__ == "__main__":
    main()
