"""Questions that take several plans to answer."""
