"""Results kept in a file, to be composed and refined later."""
