"""What a part costs to buy, power and run."""
