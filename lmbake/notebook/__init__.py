"""What lmbake shows and offers in a notebook."""
