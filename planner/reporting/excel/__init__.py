"""Workbooks whose formulas are live and also store their results."""
