"""The exam-question preset."""
