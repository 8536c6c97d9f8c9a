"""What each supplier would have to offer to win, found by solving again."""
