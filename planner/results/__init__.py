"""The plan, its wiring, and the verifier that recounts it."""
