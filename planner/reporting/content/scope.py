"""What capex leaves out, for every headline."""

from collections.abc import Iterable

from planner import phrases

WHOLE_CLUSTER = "Whole cluster's capex"
NETWORK_ONLY = "Capex and TCO are the network's, and leave out the GPU systems."


def scope_sentence(cluster_capexes: Iterable[float | None], currency: str, whose: str = "") -> str:
    """The sentence on what capex covers, for one plan or as the range over several.

    A plan whose system has no price gives ``None``.
    """
    amounts = list(cluster_capexes)
    if not (known := sorted(each for each in amounts if each is not None)):
        return f"{NETWORK_ONLY} The whole cluster's capex is unknown without their price."
    span = " to ".join(dict.fromkeys(phrases.money(each, currency) for each in (known[0], known[-1])))
    but = ", where their price is known" * (len(known) < len(amounts))
    return f"{NETWORK_ONLY} With their estimated price, the whole cluster's capex is {span}{whose}{but}."
