"""From a file, a URL or bytes to pixels."""
