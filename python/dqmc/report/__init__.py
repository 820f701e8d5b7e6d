"""A run in HTML: the page of `dqmc report`, and the table that a notebook shows."""
