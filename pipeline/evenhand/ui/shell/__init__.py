"""The server, and the menu and sidebar around every page."""
