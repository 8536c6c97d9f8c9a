"""Reads saved plans, also those of earlier releases."""
