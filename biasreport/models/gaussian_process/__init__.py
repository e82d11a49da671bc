"""`model: gaussian_process`: a smooth function of all features together, with a length scale for each."""
