"""What fits what, and which parts are considered."""
