"""Stored data: reading it back with suspicion, and writing files so that a crash never leaves half of one."""
