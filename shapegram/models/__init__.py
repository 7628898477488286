"""A trained model: how it is made, what it answers, and its document."""
