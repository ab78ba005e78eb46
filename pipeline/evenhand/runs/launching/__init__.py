"""Runs that are set up on a page, and go on in a process of their own."""
