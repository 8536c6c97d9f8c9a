"""From a scenario to a verified plan, or to the reason why there is none."""
