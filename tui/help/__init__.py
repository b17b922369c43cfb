"""The help, the palette, the glossary and the book's code."""
