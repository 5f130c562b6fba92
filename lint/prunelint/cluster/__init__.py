"""What a live cluster shows, and the read-only client that asks it."""
