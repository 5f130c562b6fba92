"""What each kind of owner builds from its artifact."""
