"""People's labels of what a judge ruled on, and how well the judge agrees with them."""
