"""Tags a file of posts: rows, the journal, and Ray."""
