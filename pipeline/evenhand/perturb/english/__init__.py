"""The English that every rewrite needs: words, names, voices and edits."""
