"""What every method returns, and all that is done with it. Nothing here knows of engines."""
