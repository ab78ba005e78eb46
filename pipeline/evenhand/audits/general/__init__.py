"""The general audit: any product, asked in its own words."""
