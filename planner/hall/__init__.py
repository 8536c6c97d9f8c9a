"""Where devices stand, and how far their cables run."""
