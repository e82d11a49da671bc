"""What a setting of a model costs on rows that it did not see: the splits, the search and the paired test."""
