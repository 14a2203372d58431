"""What mining gives: patterns, their metrics, and the file that stores them."""
