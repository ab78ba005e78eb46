"""The process behind a run that was started from a page."""

from evenhand.api.running import settle
from evenhand.runs import worker

if __name__ == "__main__":
    worker.main(settle)
