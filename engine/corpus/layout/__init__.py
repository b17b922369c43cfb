"""From a document to its sequences: sentences, lines, paragraphs or records, without annotation."""
