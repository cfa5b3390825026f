"""What each model says at a moment, and the words for it."""
