"""Who is affected: slices of the cases that shift more, and gaps between different patients."""
