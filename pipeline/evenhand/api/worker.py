"""The process behind a run that was started from a page."""

from evenhand import collector

if __name__ == "__main__":
    collector.spare()

    from evenhand.results.verdict import looks
    from evenhand.review import versions
    from evenhand.runs.launching import worker

    worker.main(looks, versions.record)
