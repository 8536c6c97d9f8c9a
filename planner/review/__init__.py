"""Findings: what a buyer should know before they sign."""
