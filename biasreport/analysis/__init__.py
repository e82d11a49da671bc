"""What is asked of the core: the search, learning curves, the decomposition, the verdict and findings."""
