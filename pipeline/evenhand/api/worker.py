"""The process behind a run that was started from a page."""

from evenhand.analysis.verdict import looks
from evenhand.runs import worker

if __name__ == "__main__":
    worker.main(looks)
