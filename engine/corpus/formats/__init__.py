"""A reader for each kind of file. It gives the text that people wrote, in records where the file has them."""
