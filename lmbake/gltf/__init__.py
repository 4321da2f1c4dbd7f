"""glTF in and out, on the raw document, so that what lmbake does not know survives."""
