"""Tables of posts: finding the header, reading sheets, and the cells of a row."""
