"""The first page of a comparison: which option to choose, or that it is too close to call."""

import planner
from planner import phrases
from planner.accounting.comparison import Comparison, Option
from planner.reporting.content import comparison as content
from planner.reporting.content import plan_decision
from planner.reporting.content.blocks import Column, Listing, Notice
from planner.reporting.content.costs import share_in_words
from planner.reporting.content.decision import TOO_CLOSE, Decision, Rounding, kilowatts, stamp, table, years_in_words
from planner.reporting.content.price_range import chance_in_words
from planner.reporting.content.purchase import purchase_table
from planner.reporting.content.to_settle import to_settle
from planner.results.plan import gpus_of, solved

MOST_OPTIONS = 6
# Options that differ by less than this cost the same to the cent.
_LEVEL = 0.005


def comparison_decision(comparison: Comparison) -> Decision:
    if not comparison.options:
        return Decision(comparison.title, "No option has a plan.", stamp(planner.__version__))
    plan, name = comparison.winner.plan, comparison.title_of(comparison.winner.name)
    about = Rounding(comparison.account(comparison.winner).capex, comparison.currency)
    page = Decision(
        title=comparison.title,
        answer="No option meets the scenario.",
        stamp=stamp(plan.planner_version, plan_decision.prices_in_words(*(each.plan for each in comparison.options))),
        alerts=_alerts(comparison),
        context=[_without_a_plan(comparison)],
        alternatives=_options(comparison, about),
    )
    if not comparison.contenders:
        return page
    money, totals = plan_decision.rounding_of(plan), solved(plan)[1]
    is_close = any(comparison.too_close())
    scope = f"The figures are for the network of {phrases.count(gpus_of(plan), 'GPU')}, without the GPU systems."
    points = to_settle(plan, money)
    if comparison.differences and len(comparison.contenders) > 1:
        points.insert(0, f"The options differ in {phrases.series(comparison.differences)}. Check that this is meant.")
    answer = " ".join(filter(None, (_answer(comparison, group, about) for group in comparison.by_group)))
    if not any(option.plan.lines for option in comparison.options):
        answer = "No back end is needed, so there is nothing to choose between."
    return page._replace(
        answer=answer,
        certainty=f"{name} costs {money(totals.capex)} to buy. {plan_decision.certainty(totals, money)}",
        purchase=purchase_table(plan, money)._replace(title=f"What is bought with {name}"),
        context=[f"{plan_decision.network_in_words(plan)} {scope}", _without_a_plan(comparison)],
        to_settle=points,
        to_settle_title="Before you choose" if is_close else "Before you sign",
        is_signed=not is_close,
    )


def _alerts(comparison: Comparison) -> list[Notice]:
    found = [notice for notice in content.notices(comparison) if notice.leads]
    if unproven := [comparison.title_of(name) for name, plan in comparison.options if plan.status != "optimal"]:
        message = f"Not proven the best of its kind: {phrases.first_few(unproven, 3)}. The ranking may change."
        found.append(Notice("warning", message, leads=True))
    return found


def _period(comparison: Comparison) -> str:
    years = {option.plan.scenario.finance.years for option in comparison.options}
    return years_in_words(years.pop()) if len(years) == 1 else "its life"


def _lead(comparison: Comparison, lead: float, about: Rounding) -> str:
    """Says what the better option does, up to the word "than"."""
    if comparison.objective == "power":
        return f"draws {kilowatts(lead)} less"
    if comparison.objective == "switches":
        return f"needs {phrases.count(round(lead), 'switch', 'switches')} fewer"
    if comparison.objective == "capex":
        return f"costs {about(lead)} less to buy"
    idle = ", with idle GPU time," if comparison.objective == "delivered" else ""
    return f"costs {about(lead)} less over {_period(comparison)}{idle}"


def _answer(comparison: Comparison, group: str, about: Rounding) -> str:
    contenders = [option for option in comparison.by_group[group] if option.name not in comparison.caveats]
    if not contenders:
        return ""
    within = f" within {group}" if group else ""
    best, *others = contenders
    first = best.name if group else comparison.title_of(best.name)
    if not others:
        if best is not comparison.winner:
            return ""
        what = "that can win" if len(comparison.by_group[group]) > 1 else "with a plan"
        return f"{first} is the only option {what}{within}."
    close = [option for option, _ in comparison.too_close() if comparison.baseline(option) is best]
    runner_up = (close or others)[0]
    second = runner_up.name if group else comparison.title_of(runner_up.name)
    lead = comparison.score(runner_up) - comparison.score(best)
    if lead < _LEVEL:
        return f"{TOO_CLOSE}{within}: {first} and {second} are level."
    margin = f"{_lead(comparison, lead, about)} than {second}"
    if close:
        return f"{TOO_CLOSE}{within}: {first} {margin}, but firm prices could reverse that."
    return f"Within {group}, choose {first}: it {margin}." if group else f"Choose {first}: it {margin}."


def _without_a_plan(comparison: Comparison) -> str:
    sentences = []
    for status, words in (("infeasible", "No design meets the scenario for"), ("out of time", "Time ran out for")):
        if names := [comparison.title_of(entry.name) for entry in comparison.excluded if entry.status == status]:
            sentences.append(f"{words} {phrases.first_few(names, 3)}.")
    return " ".join(sentences)


def _worth_knowing(comparison: Comparison, option: Option) -> str:
    if caveat := content.caveat_in_brief(comparison, option.name):
        return caveat.removesuffix(".")
    chance = comparison.chances.get(option.name)
    if chance is None or comparison.objective in ("power", "switches"):
        return ""
    others = (other for other in comparison.by_group[comparison.groups.get(option.name, "")] if other is not option)
    if any(abs(comparison.score(other) - comparison.score(option)) < _LEVEL for other in others):
        return "Level with another option"
    within = f" within {comparison.groups[option.name]}" if comparison.groups.get(option.name) else ""
    return f"{chance_in_words(chance).capitalize()} chance of costing least{within}"


def _options(comparison: Comparison, about: Rounding) -> Listing:
    rows = []
    for option in comparison.ranking[:MOST_OPTIONS]:
        totals = solved(option.plan)[1]
        rows.append(
            [
                comparison.label(option.name),
                about(comparison.account(option).capex),
                about(comparison.tco(option)),
                kilowatts(totals.network_power_w),
                share_in_words(totals.quoted_share) if totals.quoted_share else "",
                _worth_knowing(comparison, option),
            ]
        )
    figures = (Column(heading, "right") for heading in ("To buy", f"Over {_period(comparison)}", "Power", "Quoted"))
    title = "The options" if len(rows) == len(comparison.ranking) else f"The best {len(rows)} options"
    columns = [Column("Option", "wrap"), *figures, Column("Worth knowing", "wrap")]
    return table(title, columns, rows)._replace(options=len(rows))
