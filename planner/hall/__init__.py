"""Where devices are placed, and how far their cables run."""
