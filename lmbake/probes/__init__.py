"""Light for moving objects, from the baked scene."""
