"""The documented keys of ``plan.json`` that are not fields of a ``Plan``.

``warnings`` repeats the messages of the findings, and a network's reservation is stored among its settings.
"""

from typing import Any

from planner.inputs.scenario.reservations import Reservation


def as_stored(fields: dict[str, Any]) -> dict[str, Any]:
    """The keys of the file, from a dump of a plan's fields."""
    stored = {}
    for key, value in fields.items():
        stored[key] = value
        if key == "findings":
            stored["warnings"] = [finding["message"] for finding in value]
    reservations = stored.pop("reservations", {})
    for name, settings in stored.get("scenario", {}).get("networks", {}).items():
        settings.update(reservations.get(name) or Reservation().model_dump(mode="json"))
    return stored


def as_fields(stored: dict[str, Any]) -> dict[str, Any]:
    """The values of a plan's fields, from the keys of the file."""
    fields = {key: value for key, value in stored.items() if key != "warnings"}
    try:
        reservations = {
            name: {key: settings[key] for key in Reservation.model_fields if settings.get(key)}
            for name, settings in stored["scenario"]["networks"].items()
        }
    except (LookupError, TypeError, AttributeError):
        return fields  # the scenario is a model already, or its fields report what is wrong
    return {"reservations": {name: keys for name, keys in reservations.items() if keys}} | fields
