"""What a standing fabric reports of itself."""
