"""Mining many graphs with many settings, on one machine or several."""
