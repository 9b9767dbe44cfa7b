"""Links in the dashboard: creating, opening and revoking them."""
