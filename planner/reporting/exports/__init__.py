"""A plan in the formats of other tools. Every name comes from the inventory, so that they agree."""
