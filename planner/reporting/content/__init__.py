"""What the reports say, once for the terminal, the page and the workbook."""
