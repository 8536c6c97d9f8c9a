"""From bytes to values: text, numbers, units, dates, sheets and the tables in them."""
