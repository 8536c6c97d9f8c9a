"""Fabrics that are planned link by link: the extension of one that stands, and one of several systems."""
