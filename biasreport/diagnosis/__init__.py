"""What is said about a selected model: its verdict, intervals, curves and findings."""
