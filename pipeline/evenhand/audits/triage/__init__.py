"""The triage preset."""
