"""A plan's fabrics as devices and links: their names, routes, moves and outages."""
