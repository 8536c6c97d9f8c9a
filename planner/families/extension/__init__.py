"""Fabrics that are planned link by link: the extension of an existing one, and one of several systems."""
