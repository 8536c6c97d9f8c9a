"""From the dump of a standing fabric to its structure, and what is wrong with it."""
