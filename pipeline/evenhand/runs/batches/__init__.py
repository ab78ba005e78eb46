"""Requests that are answered elsewhere: by a batch service, or by hand."""
