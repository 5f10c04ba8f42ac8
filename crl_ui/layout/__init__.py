"""What a page is made of: its frame, its charts and the wait for its result."""
