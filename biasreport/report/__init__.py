"""Results to pages. `content` decides what a report says, the templates how it looks, and `drawing` draws."""

FORMATS = ("html", "md", "json")
