"""The second UV set: where each triangle's light is kept."""
