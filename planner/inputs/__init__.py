"""Scenarios and catalogs: their schemas, units and files."""
