"""What fits what, and which parts may compete."""
