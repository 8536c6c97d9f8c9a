"""Purchases on disk: their options, their files, and the runs that were made on them."""
