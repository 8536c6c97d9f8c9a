"""The local page that ``planner serve`` opens."""
