"""From the user's files to token ids. `corpus.py` runs the stages, each of which has a folder:

files/       finds the files that the user names
formats/     gets the text out of each: plain text, a table, a chat, a PDF file
layout/      cuts the annotation, and finds the sequences: sentences, lines, paragraphs or records
tokenisers/  cuts the sequences into tokens, which `vocabulary.py` numbers
split/       divides the tokens into training, validation and test sets
"""
