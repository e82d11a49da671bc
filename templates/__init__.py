"""The templates and the stylesheet of every page."""
