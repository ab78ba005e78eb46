"""Time every command and page, on a small store, a usual one and one ten times that. Linux only.

    python -m benchmarks.verbs [--cases 10 300 3000] [--folder DIR] [--only commands pages]

Prints two Markdown tables. The commands build each store in `--folder`, and `--only pages` uses one
that is there already. Every command and page starts in a new process, and is timed once.
"""
