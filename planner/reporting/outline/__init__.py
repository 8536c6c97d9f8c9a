"""What each report holds, and in what order. The terminal shows it in brief, and the page in full."""
