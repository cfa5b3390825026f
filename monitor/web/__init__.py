"""What the service answers over HTTP, and the report made of the same views."""
