"""The parts of the New rows page."""
