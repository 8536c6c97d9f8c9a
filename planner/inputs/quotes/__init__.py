"""Suppliers' quotes: their layouts, headings and prices, and the parts that they name."""
