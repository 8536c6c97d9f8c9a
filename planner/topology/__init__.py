"""The design space: hardware that fits, shapes, the floor, and bounds on what they cost."""
