"""Works out what Flux does with each object between two desired states, and why."""
