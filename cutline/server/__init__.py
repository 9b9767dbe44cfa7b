"""Who is here, what is held for them, and how they share the server."""
