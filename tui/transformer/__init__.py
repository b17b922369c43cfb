"""The view of why the Transformer won: a copy race, a sentence read twice, and attention in parallel."""
